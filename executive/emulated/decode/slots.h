#pragma once

#include <vector>

#include "executive/emulated/decode/liveness.h"

namespace ocelot::emulated {

// Where each value lies in a frame. Values whose lives do not overlap share a slot, so that a
// block's registers stay in the cache.
struct SlotAssignment {
  std::vector<Slot> slots;
  // Whether idle lanes never hold anything in the value's slot.
  std::vector<bool> transient;
  std::vector<std::uint64_t> constants;
  std::uint32_t frameBytes = 0;
};

SlotAssignment assignSlots(const FlowGraph& graph, const Liveness& liveness);

}  // namespace ocelot::emulated
