#include "executive/emulated/handlers/control.h"

#include <xmmintrin.h>

#include "executive/emulated/machine/collectives.h"
#include "executive/emulated/machine/events.h"
#include "executive/emulated/machine/lanes.h"
#include "ocelot/trace/synchronization_events.h"

namespace ocelot::emulated {
namespace {

constexpr unsigned kPollsBeforeYield = 48;

// Gives the other warps a turn; and the other lanes too, once the loop seems to get nowhere.
const Op* poll(Warp& warp, const Op* next) {
  // Lanes that leave are progress. The set only shrinks, so that cannot put off a yield for ever.
  const bool lanesLeft = (warp.pollingLanes & ~warp.active) != 0;
  warp.pollingLanes = warp.polls == 0 ? warp.active : warp.pollingLanes & warp.active;
  warp.polls = lanesLeft ? 1 : warp.polls + 1;
  warp.pc = warp.polls >= kPollsBeforeYield ? warp.yieldGroup(next) : next;
  warp.block->cluster->polled = true;
  return nullptr;
}

template <Direction Way>
const Op* jump(const Op* op, Warp& warp, std::byte* registers) {
  const Op* target = op + op->immediate;
  if constexpr (Way == Direction::BackwardPolling) return poll(warp, warp.jump(target));
  if (warp.mustReconverge(target)) return warp.reconverge(target);
  return Way == Direction::Forward ? target->run(target, warp, registers) : target;
}

LaneMask takenLanes(const Op* op, const Warp& warp, std::byte* registers) {
  return (*at<LaneMask>(registers, op->slots[0]) ^ op->preserve) & warp.active;
}

template <Direction Way>
const Op* branch(const Op* op, Warp& warp, std::byte* registers) {
  const LaneMask taken = takenLanes(op, warp, registers);
  if (taken == 0) return runNext(op, warp, registers);
  if (taken == warp.active) return jump<Way>(op, warp, registers);
  if constexpr (Way == Direction::BackwardPolling) {
    return poll(warp, warp.diverge(taken, op + op->immediate, op + 1));
  }
  return warp.diverge(taken, op + op->immediate, op + 1);
}

}  // namespace

Handler jumpHandler(Direction direction) {
  using enum Direction;
  return std::array{jump<Forward>, jump<Backward>,
                    jump<BackwardPolling>}[static_cast<std::size_t>(direction)];
}

Handler branchHandler(Direction direction) {
  using enum Direction;
  return std::array{branch<Forward>, branch<Backward>,
                    branch<BackwardPolling>}[static_cast<std::size_t>(direction)];
}

const Op* runIndexedBranch(const Op* op, Warp& warp, std::byte* registers) {
  const std::vector<std::int32_t>& targets = op->detail->extra->targets;
  const auto* indices = at<std::uint32_t>(registers, op->slots[0]);
  while (warp.active != 0) {
    const std::uint32_t index = indices[firstLane(warp.active)];
    if (index >= targets.size()) {
      Lanes(warp, *op, warp.active)
          .fail(executive::LaunchStatus::InvalidProgramCounter, "a branch index beyond its table");
    }
    LaneMask alike = 0;
    for (const unsigned lane : EachLane{warp.active}) {
      if (indices[lane] == index) alike |= laneBit(lane);
    }
    warp.park(alike, op + targets[index]);
  }
  return warp.runNextGroup();
}

const Op* runJoin(const Op* op, Warp& warp, std::byte* registers) {
  return warp.mustReconverge(op + 1) ? warp.reconverge(op + 1) : runNext(op, warp, registers);
}

const Op* runExit(const Op*, Warp& warp, std::byte*) {
  if (warp.idle != 0 || warp.frame->caller != nullptr) return warp.exit(warp.active, nullptr);
  warp.alive = 0;
  warp.block->warpExited(warp.index);
  return nullptr;
}

const Op* runExitIf(const Op* op, Warp& warp, std::byte* registers) {
  const LaneMask leaving = takenLanes(op, warp, registers);
  return leaving == 0 ? runNext(op, warp, registers) : warp.exit(leaving, op + 1);
}

const Op* runBarrier(const Op* op, Warp& warp, std::byte* registers) {
  if (warp.idle != 0) return runCollective(op, warp, registers);
  warp.block->arrive(warp.block->barriers[op->immediate], warp.index, true);
  warp.pc = op + 1;
  return nullptr;
}

const Op* runWatchedBarrier(const Op* op, Warp& warp, std::byte* registers) {
  if (warp.idle == 0) {
    warp.block->launch->hooks.emit(
        Events::Barriers, &Generator::barrier,
        BarrierEvent{eventOf(warp, *op, warp.active), static_cast<unsigned>(op->immediate), true});
  }
  return runBarrier(op, warp, registers);
}

const Op* runEndOfPrologue(const Op*, Warp&, std::byte*) { return nullptr; }

const Op* runEffect(const Op* op, Warp& warp, std::byte*) {
  Lanes lanes(warp, *op, warp.active);
  op->detail->extra->effect(lanes);
  return op + 1;
}

const Op* runScalarEffect(const Op* op, Warp& warp, std::byte* registers) {
  // The result is built in the scratch row, since it may share its slot with a source.
  const OpDetail& detail = *op->detail;
  auto& built = *at<std::uint64_t>(registers, kScratchRow);
  built = 0;
  boost::container::small_vector<Slot, 8> slots(detail.slots.begin(), detail.slots.end());
  slots[0] = kScratchRow;
  Lanes lanes(warp, *op, 1, registers, slots.data());
  detail.extra->effect(lanes);
  *at<std::uint64_t>(registers, op->slots[0]) =
      detail.predicateResult && built != 0 ? kAllLanes : built;
  return op + 1;
}

const Op* runSetFloatMode(const Op* op, Warp& warp, std::byte* registers) {
  _mm_setcsr(op->immediate);
  return runNext(op, warp, registers);
}

std::uint32_t controlWordFor(FloatMode mode) {
  constexpr std::uint32_t kDenormalsAreZero = 0x40;
  constexpr std::array kRoundings{_MM_ROUND_NEAREST, _MM_ROUND_DOWN, _MM_ROUND_UP,
                                  _MM_ROUND_TOWARD_ZERO};
  // With the exception flags already set, no instruction has to stop and set one.
  return _MM_MASK_MASK | _MM_EXCEPT_MASK | kRoundings[static_cast<std::size_t>(mode.rounding)] |
         (mode.flushSubnormals ? _MM_FLUSH_ZERO_ON | kDenormalsAreZero : 0);
}

}  // namespace ocelot::emulated
