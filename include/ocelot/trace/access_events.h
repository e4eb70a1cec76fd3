// What warps read and write.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "ocelot/trace/memory_model.h"
#include "ocelot/trace/warp_events.h"

namespace ocelot {

enum class AccessPattern : std::uint8_t {
  Scattered,
  Uniform,      // All the lanes have the address `begin`, as has a single lane.
  Consecutive,  // The lanes are neighbours, and cover [begin, end) in their order with no gap.
};

// What the lanes of a `st` are about to write. It is empty for other instructions.
class StoredData {
 public:
  StoredData() = default;
  StoredData(const std::byte* registers, const std::uint32_t* rows, unsigned elementBytes)
      : registers_(registers), rows_(rows), elementBytes_(elementBytes) {}

  explicit operator bool() const { return registers_ != nullptr; }
  std::byte at(unsigned lane, unsigned offset) const {
    const unsigned cellBytes = elementBytes_ > 4 ? 8 : 4;
    return registers_[rows_[offset / elementBytes_] + lane * cellBytes + offset % elementBytes_];
  }

 private:
  const std::byte* registers_ = nullptr;
  const std::uint32_t* rows_ = nullptr;
  unsigned elementBytes_ = 0;
};

// An access that is about to happen; an asynchronous one is reported when it is issued. It lies in
// one allocation, or in one space of one block: lanes that differ in that get separate events.
// Addresses in global and constant memory are generic; the others are offsets in their space.
struct AccessEvent : WarpEvent {
  MemorySpace space;
  AccessKind kind;
  std::uint32_t bytes;  // For each lane.
  LaneValues addresses;
  AccessPattern pattern = AccessPattern::Scattered;
  Address begin = 0, end = 0;  // The smallest range that holds all the lanes' bytes.
  // What memory holds at `begin`, and on to `end`. Null in local memory.
  const std::byte* contents = nullptr;
  StoredData stored;
  AccessSemantics semantics;
  // The rank and slot of the block whose shared memory this is.
  unsigned ownerRank = 0, ownerSlot = 0;
  // With Completion::Mbarrier: the rank of that barrier's block, and its offset there.
  unsigned mbarrierRank = 0;
  std::uint32_t mbarrierOffset = 0;
};

// A variable, a local array, an allocation, or a piece that the application has marked in a pool.
struct BaseRange {
  Address begin;
  std::uint64_t size;
  bool inPool = false;  // The piece may then be just the nearest; with no size, there is none.
  bool released = false;
};

// An access that the device suppressed. `lanes` holds those at fault. Of AccessEvent's members,
// those after `addresses` are not set.
struct FaultEvent : AccessEvent {
  FaultKind fault;
  std::uint32_t alignment;
  // For shared, local and parameter memory: the valid offsets, and what lies there.
  std::uint64_t spaceBegin, spaceEnd;
  std::span<const SpaceVariable> variables;
  // The call instructions that led here, innermost first.
  std::span<const InstructionInfo* const> callers;
  // What the first lane's address was derived from, if that is known.
  std::optional<BaseRange> base;
};

}  // namespace ocelot
