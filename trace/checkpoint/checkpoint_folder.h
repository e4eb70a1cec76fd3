#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "trace/checkpoint/block_file.h"

namespace ocelot::checkpoint {

// Writes one process's checkpoints: a file for each launch, and one for all their content. Content
// is only appended, and a launch's file appears whole once all that it needs is there. So whatever
// stops the process, every file with a checkpoint's name can be read.
// Thread-safe. Failures throw Error.
class CheckpointFolder {
 public:
  // Files are named stem + a number + suffix. Creates the folder.
  CheckpointFolder(std::string stem, std::string suffix);

  // Equal contents get one position.
  Position store(std::span<const std::byte> content);
  Blob storeBlob(std::span<const std::byte> content);
  // Takes the first number that no file has, and gives the path.
  std::string save(const Checkpoint& checkpoint);

 private:
  struct FirstWord {
    std::size_t operator()(const Hash& hash) const noexcept { return hash[0]; }
  };

  std::string publish(const std::string& temporary);

  const std::string stem_, suffix_, folder_;
  const Hash id_;

  std::mutex contentMutex_;
  File content_;
  Position end_ = 0;
  std::unordered_map<Hash, Position, FirstWord> positions_;

  std::mutex launchMutex_;
  std::uint64_t nextNumber_ = 0;
};

// The folder of a path, with its slash; empty if it has none.
std::string folderOf(const std::string& path);

// A whole launch file. `blocks` come first in it, and positions in the checkpoint count on that.
Bytes launchFile(const Checkpoint& checkpoint, const Hash& store,
                 std::span<const std::byte> blocks);

}  // namespace ocelot::checkpoint
