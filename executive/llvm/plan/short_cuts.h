#pragma once

#include <vector>

#include "executive/llvm/plan/bridge.h"

namespace ocelot::jit {

// Finds the stretches between barriers that some warps only pass through, as most of a tree
// reduction's warps do.
std::vector<ShortCut> findShortCuts(const Plan& plan);

}  // namespace ocelot::jit
