// What decides how a loop goes on. A warp that comes back to a place with these values as they
// were, and has read nothing new from memory, will do so for ever. Left out is what only counts the
// trips or chooses how long to sleep.
#pragma once

#include <set>
#include <vector>

#include "executive/emulated/decode/liveness.h"

namespace ocelot::emulated {

struct LoopStates {
  std::vector<std::vector<Value>> carried;  // For each block, on entering it.
  std::set<const Origin*> ignoredReads;     // Of memory or a clock.
};

LoopStates findLoopStates(const FlowGraph& graph, const Liveness& liveness, bool isKernel);

// For each block, whether it is in a loop that stores nothing outside local memory.
std::vector<bool> findLoopsWithoutStores(const FlowGraph& graph);

}  // namespace ocelot::emulated
