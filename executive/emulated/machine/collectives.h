// Instructions at which the lanes of a warp wait for each other.
#pragma once

#include "executive/emulated/machine/block.h"

namespace ocelot::emulated {

const Op* runCollective(const Op* op, Warp& warp, std::byte* registers);
// Whether the running lanes would have to wait at this collective for others.
bool mustWait(const Op* op, const Warp& warp);
// Runs those for which no lane is missing any more, and makes their lanes ready.
void completeCollectives(Warp& warp);
LaneMask membersAwaitedBy(const Group& blocked);
[[noreturn]] void reportStuckLanes(Warp& warp);

// Gives `next`, or stops the warp there if a barrier holds it.
inline const Op* unlessAtBarrier(Warp& warp, const Op* next) {
  if (hasLane(warp.block->ready, warp.index)) return next;
  warp.pc = next;
  return nullptr;
}

}  // namespace ocelot::emulated
