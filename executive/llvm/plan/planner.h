#pragma once

#include <span>

#include "executive/emulated/machine/code.h"
#include "executive/llvm/plan/bridge.h"

namespace ocelot::jit {

struct PlannedKernel {
  Plan plan;
  Bridge bridge;
};

// For launches in which the kernel's hoistedRows() have these shapes. Throws Error, which says why,
// if the kernel is not fit to be compiled.
PlannedKernel planKernel(const emulated::DecodedFunction& kernel,
                         std::span<const Shape> ofHoistedRows);

}  // namespace ocelot::jit
