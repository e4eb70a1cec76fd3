// What bulk copies of plain memory and of tensors have in common.
#pragma once

#include <cstddef>
#include <cstdint>

#include "executive/emulated/instructions/in_flight.h"
#include "executive/emulated/instructions/reductions.h"

namespace ocelot::emulated {

// Where a bulk copy goes from and to.
enum class Route : std::uint8_t { GlobalToShared, SharedToShared, SharedToGlobal };

// The modifiers that say how a copy travels and how its end is awaited.
struct BulkForm {
  Route route;
  bool multicasts;

  static BulkForm take(Lowerer& in);
  bool signals() const { return route != Route::SharedToGlobal; }
};

// Takes the words that begin all these instructions, and refuses the forms of later architectures.
// Says whether the copy is a reduction.
bool takeBulkStem(Lowerer& in);

Value takeAddress(Lowerer& in, std::size_t index, AddressSpace space);

// Where one thread's copy lands in shared memory: at `address`, or at the same offset in each block
// of `blockMask` if it multicasts. The barrier is in the same block, whatever its address says.
struct Landing {
  std::uint64_t address, barrier;
  bool multicasts = false;
  std::uint32_t blockMask = 0;

  // For AccessShape::signals of the source.
  std::uint32_t onlyBarrier() const {
    return multicasts ? 0 : (address & ~kSharedOffsetMask) | (barrier & kSharedOffsetMask);
  }
};

// Checks the destinations and has `write` fill each later. The barriers are told of `bytes`.
void landLater(const Lanes& lanes, unsigned lane, const Landing& landing, const AccessShape& shape,
               std::uint32_t bytes, const std::function<void(std::byte*)>& write);

// Adds to the thread's next bulk group.
void storeLater(const Lanes& lanes, unsigned lane, Work work);

// Copies, or combines element by element if there is a reduction.
void copyOrReduce(std::byte* to, const std::byte* from, std::uint32_t bytes,
                  const Reduction* reduction, bool inShared);

}  // namespace ocelot::emulated
