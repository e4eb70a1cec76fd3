#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "trace/checkpoint/block_file.h"

namespace ocelot::checkpoint {

// Writes one process's checkpoints: a file for each of the first launches, one for each series of
// the later ones, and one for all their content. Content is only appended, and a launch appears
// whole once all that it needs is there. So whatever stops the process, every launch that has a
// name can be read.
// Thread-safe. Failures throw Error.
class CheckpointFolder {
 public:
  // Beyond these, files would waste more of the disk's blocks than they are worth.
  static constexpr std::uint64_t kLaunchesWithOwnFile = 1000;

  // Files are named stem + a number + suffix. Creates the folder.
  CheckpointFolder(std::string stem, std::string suffix);

  // Equal contents get one position.
  Position store(std::span<const std::byte> content);
  Blob storeBlob(std::span<const std::byte> content);
  // Takes the first number that no file has, and gives the launch's name.
  std::string save(const Checkpoint& checkpoint);

 private:
  struct FirstWord {
    std::size_t operator()(const Hash& hash) const noexcept { return hash[0]; }
  };

  // The file that is being added to.
  struct Series {
    std::string path;
    File file;
    Position end = 0;
    std::size_t launches = 0;
  };

  std::string addToSeries(const Checkpoint& checkpoint);
  std::string publish(std::span<const std::byte> bytes);
  std::string takeNumber(const std::string& temporary);

  const std::string stem_, suffix_, folder_;
  const Hash id_;

  std::mutex contentMutex_;
  File content_;
  Position end_ = 0;
  std::unordered_map<Hash, Position, FirstWord> positions_;

  std::mutex launchMutex_;
  std::uint64_t nextNumber_ = 0, saved_ = 0;
  Series series_;
};

// A whole launch file. `blocks` come first in it, and positions in the checkpoint count on that.
Bytes launchFile(const Checkpoint& checkpoint, const Hash& store,
                 std::span<const std::byte> blocks);

}  // namespace ocelot::checkpoint
