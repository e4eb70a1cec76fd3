#pragma once

#include <optional>
#include <string>

#include "support/diagnostics.h"
#include "trace/checkpoint/block_file.h"

namespace ocelot::checkpoint {

// The content of a checkpoint cannot be had. The text does not name the checkpoint.
class Unreadable : public Error {
 public:
  using Error::Error;
};

// The names of the launches in a file: its path, or for a series PATH#0, PATH#1 and so on. Where
// a series is damaged, the last name cannot be read.
std::vector<std::string> launchesIn(const std::string& path);
// The path in such a name.
std::string fileOfLaunch(const std::string& name);

// A checkpoint on disk, from anybody. Failures throw Unreadable.
class CheckpointFile {
 public:
  // Checks that the record is intact and consistent. Content is checked when it is read.
  explicit CheckpointFile(const std::string& name);

  const Checkpoint& checkpoint() const { return checkpoint_; }
  // Files with one store have equal content at equal positions. Zeros if it has its own.
  const Hash& store() const { return own_.header().store; }

  void read(Position position, std::size_t size, Bytes& content) const;
  std::vector<ProgramText> texts() const;
  std::string kernelText() const;  // That of the texts which defines the kernel.
  std::vector<ProgramSymbol> symbols() const;

  // The same checkpoint as one file that needs no other.
  Bytes packed() const;

 private:
  Bytes readBlob(const Blob& blob) const;

  BlockReader own_;
  Checkpoint checkpoint_;
  std::string contentPath_;
  mutable std::optional<BlockReader> content_;
};

}  // namespace ocelot::checkpoint
