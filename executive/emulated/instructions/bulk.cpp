#include "executive/emulated/instructions/bulk.h"

#include <fmt/core.h>
#include <xmmintrin.h>

#include <cstring>

#include "executive/emulated/machine/mbarrier.h"

namespace ocelot::emulated {

bool takeBulkStem(Lowerer& in) {
  for (const std::string_view prefix : {"cta_group::", "tile::", "im2col::", "cp_mask"}) {
    if (const auto modifier = in.takeWithPrefix(prefix)) {
      in.refuse(fmt::format(".{} needs sm_100 or later", *modifier));
    }
  }
  in.require("async");
  in.require("bulk");
  return in.take("reduce");
}

BulkForm BulkForm::take(Lowerer& in) {
  const bool toCluster = in.has("shared::cluster");
  const AddressSpace to = in.takeSpace(), from = in.takeSpace();
  in.takeCacheHints();
  if (to == AddressSpace::Global && from == AddressSpace::Shared && !toCluster) {
    in.require("bulk_group");
    return {Route::SharedToGlobal, false};
  }
  const bool fromGlobal = from == AddressSpace::Global;
  if (to != AddressSpace::Shared || !(fromGlobal || (from == to && toCluster))) {
    in.refuse("there is no bulk copy between these state spaces");
  }
  in.require("mbarrier::complete_tx::bytes");
  if (!fromGlobal) return {Route::SharedToShared, false};
  return {Route::GlobalToShared, toCluster && in.take("multicast::cluster")};
}

Value takeAddress(Lowerer& in, std::size_t index, AddressSpace space) {
  return in.effectiveAddress(in.address(in.operand(index), space));
}

void landLater(const Lanes& lanes, unsigned lane, const Landing& landing, const AccessShape& shape,
               std::uint32_t bytes, const std::function<void(std::byte*)>& write) {
  const auto landIn = [&](std::uint64_t block) {
    const auto there = [block](std::uint64_t address) {
      return block << kSharedOffsetBits | (address & kSharedOffsetMask);
    };
    AccessShape signalling = shape;
    signalling.signals = there(landing.barrier);
    std::byte* const place = lanes.locate(signalling, lane, there(landing.address));
    const AccessShape object{.space = AddressSpace::Shared,
                             .kind = AccessKind::Atomic,
                             .bytes = sizeof(Mbarrier),
                             .ofMbarrier = true};
    // The barrier hears also of a copy at fault, so that the launch can go on.
    const auto work = [place, write] {
      if (place != nullptr) write(place);
    };
    InFlight::signalLater(lanes, lanes.locate(object, lane, there(landing.barrier)), {work, bytes});
  };
  if (!landing.multicasts) return landIn(landing.address >> kSharedOffsetBits);

  if (std::bit_width(landing.blockMask) > lanes.cluster().blocks.size()) {
    lanes.fail(executive::LaunchStatus::Failure, "a multicast names a block outside the cluster");
  }
  for (const unsigned rank : EachLane{landing.blockMask}) landIn(rank + 1);
}

void storeLater(const Lanes& lanes, unsigned lane, Work work) {
  InFlight::ofWarp(lanes).bulk.issue(laneBit(lane)).work = std::move(work);
}

void copyOrReduce(std::byte* to, const std::byte* from, std::uint32_t bytes,
                  const Reduction* reduction, bool inShared) {
  if (reduction == nullptr) {
    std::memmove(to, from, bytes);
    return;
  }
  // This runs amid other instructions, in whatever floating-point mode they have set.
  const unsigned mode = _mm_getcsr();
  _mm_setcsr(_MM_MASK_MASK);
  for (std::uint32_t offset = 0; offset < bytes; offset += reduction->bytes) {
    std::uint64_t operand = 0;
    std::memcpy(&operand, from + offset, reduction->bytes);
    reduction->update(to + offset, operand, inShared);
  }
  _mm_setcsr(mode);
}

}  // namespace ocelot::emulated
