#pragma once

#include <memory>
#include <vector>

#include "runtime/streams/operation.h"
#include "trace/checkpoint/checkpoint_file.h"
#include "trace/checkpoint/replay.h"

namespace ocelot::runtime {

// Puts the device into the state in which a checkpoint's launch began, and clears it afterwards.
// It must have the device to itself. Throws Error or ApiError.
class Stage {
 public:
  Stage(const checkpoint::CheckpointFile& file, const checkpoint::ReplayOptions& options);

  const KernelLaunch& launch() const { return launch_; }
  bool substituted() const { return substituted_; }

 private:
  // What has been set up, so that a failure halfway leaves nothing behind.
  struct Props {
    ~Props();
    std::vector<Address> allocations;
    std::vector<MemoryRange> mappings;
    std::vector<std::uint64_t> textures;
  };

  void loadKernel(const checkpoint::ReplayOptions& options);
  void place(const checkpoint::Buffer& buffer);
  void map(const checkpoint::Buffer& buffer);
  void restore(const checkpoint::Buffer& buffer);

  const checkpoint::CheckpointFile& file_;
  const checkpoint::Checkpoint& checkpoint_;
  Props props_;
  KernelLaunch launch_;
  bool substituted_ = false;
};

}  // namespace ocelot::runtime
