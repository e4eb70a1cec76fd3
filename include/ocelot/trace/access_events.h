// What warps read and write.
#pragma once

#include <cstdint>
#include <span>

#include "ocelot/trace/warp_events.h"

namespace ocelot {

// A generic access is reported in the space that it reaches: once for each, if the lanes differ.
// Addresses in global and constant memory are generic; the others are offsets in their space.
struct AccessEvent : WarpEvent {
  MemorySpace space;
  AccessKind kind;
  std::uint32_t bytes;  // For each lane.
  LaneValues addresses;
};

// An access that the device suppressed. `lanes` holds those at fault.
struct FaultEvent : AccessEvent {
  FaultKind fault;
  std::uint32_t alignment;
  // For shared, local and parameter memory: the valid offsets, and what lies there.
  std::uint64_t spaceBegin, spaceEnd;
  std::span<const SpaceVariable> variables;
  // The call instructions that led here, innermost first.
  std::span<const InstructionInfo* const> callers;
};

}  // namespace ocelot
