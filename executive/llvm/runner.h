#pragma once

#include <memory>

#include "executive/emulated/machine/speedup.h"
#include "executive/llvm/context.h"
#include "executive/llvm/plan/planner.h"

namespace ocelot::jit {

// A kernel, compiled for some shapes of its hoisted rows.
struct Variant : PlannedKernel {
  std::vector<Place> assumed;
  std::shared_ptr<const CompiledCode> code;
};

// For the cluster of which this is the first block.
std::shared_ptr<emulated::Accelerator> makeRunner(std::shared_ptr<const Variant> variant,
                                                  const emulated::Block& block);

}  // namespace ocelot::jit
