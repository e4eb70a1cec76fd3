// The modules of checkpoints. Recent ones stay loaded, so that their kernels are decoded once.
#pragma once

#include <memory>

#include "runtime/code/function.h"
#include "trace/checkpoint/checkpoint_file.h"

namespace ocelot::runtime {

struct ReplayedKernel {
  std::shared_ptr<Function> function;
  bool substituted = false;
};

// With its module's variables at their recorded addresses. Other modules are unloaded if they are
// in the way of the checkpoint's memory. `substitutes` must be the same in every call. Throws
// Error.
ReplayedKernel kernelOf(const checkpoint::CheckpointFile& file,
                        const std::vector<ProgramText>& substitutes);

}  // namespace ocelot::runtime
