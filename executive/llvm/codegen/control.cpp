// Control flow under masks. As in the interpreter, the lanes at the lowest block run while the
// others wait, so both do the same things in the same order.
#include "executive/llvm/codegen/control.h"

#include <algorithm>
#include <cstddef>

#include "executive/llvm/codegen/lane_loop.h"
#include "executive/llvm/codegen/segment.h"
#include "executive/llvm/context.h"

namespace ocelot::jit {
namespace {

using Ending = PlannedBlock::Ending;

// Of loops, in one turn of a warp.
constexpr std::uint32_t kTripsInATurn = 4096;

// In a short segment, blending or going through the lanes is much of the work.
bool isWorthACopyWithoutMasks(const Segment& segment) {
  constexpr std::size_t kMostNodes = 20;
  const auto blendsRow = [](const Write& write) {
    return write.blends && write.place.bits != Bits::One;
  };
  const auto isScattered = [](const Reach& reach) {
    return reach.pattern == Reach::Pattern::Scattered;
  };
  const auto adds = [](const Access& access) { return access.kind == Access::Kind::Add; };
  if (segment.nodes.size() > kMostNodes) return false;
  return std::ranges::any_of(segment.accesses, adds) ||
         (std::ranges::any_of(segment.writes, blendsRow) &&
          std::ranges::none_of(segment.reaches, isScattered));
}

class KernelEmitter {
 public:
  KernelEmitter(Builder& builder, const MeaningLibrary& meanings, const Plan& plan)
      : b_(builder),
        meanings_(meanings),
        plan_(plan),
        word_(b_.integer(32)),
        context_(b_.argument()),
        active_(b_.variable(word_)),
        trips_(b_.variable(word_)),
        outcome_(b_.variable(word_)),
        commonStops_(b_.variable(word_)),
        anyStops_(b_.variable(word_)),
        nextEntry_(b_.variable(word_)),
        nextWarp_(b_.label()),
        leave_(b_.label()) {
    for (std::size_t i = 0; i < plan.blocks.size(); ++i)
      starts_.push_back(i == 0 ? nullptr : b_.label());
  }

  void emit() {
    emitLoopOverWarps();
    for (block_ = 1; block_ < plan_.blocks.size(); ++block_) emitBlock(plan_.blocks[block_]);
    b_.moveTo(leave_);
    field(offsetof(Context, active)).store(active(), 4);
    b_.give(outcome_.load(word_));
  }

 private:
  // Some lanes on their way along an edge.
  struct Move {
    Ir lanes;
    Edge edge;
  };

  Ir field(std::size_t offset) const { return context_ + static_cast<std::int64_t>(offset); }
  Ir ofWarp(std::size_t array) const { return field(array) + warp_ * 4; }
  Ir active() const { return active_.load(word_); }
  Ir alive() const { return ofWarp(offsetof(Context, alive)).load(word_, 4); }
  Ir waitingAt(Index block) const { return waiting_ + std::int64_t{block} * 4; }

  void emitLoopOverWarps() {
    const Ir warps = field(offsetof(Context, warps));
    const Ir firstFrame = field(offsetof(Context, registers)).load(b_.pointer(), 8);
    waiting_ = field(offsetof(Context, waiting)).load(b_.pointer(), 8);
    windows_ = field(offsetof(Context, windows)).load(b_.pointer(), 8);
    const Label before = b_.label(), top = b_.label(), end = b_.label();
    const Ir all = warps.load(word_, 4), lanes = field(offsetof(Context, active)).load(word_, 4);
    b_.jump(before);

    b_.moveTo(before);
    const Ir entry = field(offsetof(Context, entry)).load(word_, 4);
    commonStops_.store(b_.word(kExited));
    anyStops_.store(b_.word(0));
    nextEntry_.store(b_.word(kNone));
    const Ir toRun = b_.variable(word_);
    toRun.store(plan_.hasShortCuts ? withoutIdlers(all, entry, end) : all);
    b_.jump(top);

    b_.moveTo(top);
    const Ir left = toRun.load(word_);
    warps.store(left, 4);
    warp_ = left.lowestBit();
    registers_ = firstFrame + warp_.resized(64) * plan_.frameBytes;
    active_.store(alive() & lanes);
    trips_.store(b_.word(kTripsInATurn));
    const Label nowhere = b_.label();
    LLVMValueRef choice = LLVMBuildSwitch(b_.get(), entry.get(), nowhere, starts_.size());
    for (Index block = 1; block < starts_.size(); ++block)
      LLVMAddCase(choice, b_.word(block).get(), starts_[block]);
    b_.moveTo(nowhere);
    LLVMBuildUnreachable(b_.get());

    b_.moveTo(nextWarp_);
    const Ir rest = left & (left - 1);
    toRun.store(rest);
    b_.branch(rest.isSet(), top, end);
    b_.moveTo(end);
    emitEndOfPhase(before);
  }

  Ir withoutIdlers(Ir all, Ir entry, Label ifNone) {
    const Ir idlers =
        field(offsetof(Context, idlers)).load(b_.pointer(), 8) + entry * sizeof(Idlers);
    const Ir idle = (idlers + offsetof(Idlers, warps)).load(word_, 4) & all;
    b_.either(
        idle.isZero(), [] {},
        [&] {
          const Ir stop = (idlers + offsetof(Idlers, stop)).load(word_, 4);
          commonStops_.store(stop);
          anyStops_.store(stop);
          nextEntry_.store((idlers + offsetof(Idlers, nextEntry)).load(word_, 4));
          b_.jumpIf(idle.compare(LLVMIntEQ, all), ifNone);
        });
    return all & ~idle;
  }

  void emitEndOfPhase(Label again) {
    const Label done = b_.label();
    const Ir phases = field(offsetof(Context, phases)), next = nextEntry_.load(word_);
    b_.jumpIf(next.compare(LLVMIntEQ, b_.word(kNone)), done);
    b_.jumpIf(commonStops_.load(word_).compare(LLVMIntNE, anyStops_.load(word_)), done);
    b_.jumpIf(phases.load(word_, 4).isZero(), done);
    phases.store(phases.load(word_, 4) - 1, 4);
    field(offsetof(Context, entry)).store(next, 4);
    b_.jump(again);
    b_.moveTo(done);
    b_.give(commonStops_.load(word_)
                .compare(LLVMIntEQ, b_.word(kExited))
                .choose(b_.word(kAllExited), b_.word(kAllStopped)));
  }

  void leave(Ir handOver) {
    outcome_.store(handOver);
    b_.jump(leave_);
  }

  void leaveUnless(Ir condition, Ir handOver) {
    const Label leaving = b_.label();
    b_.require(condition, leaving);
    const Label goingOn = b_.here();
    b_.moveTo(leaving);
    leave(handOver);
    b_.moveTo(goingOn);
  }

  void stop(std::uint32_t where) {
    ofWarp(offsetof(Context, stops)).store(b_.word(where), 4);
    commonStops_.store(commonStops_.load(word_) & where);
    anyStops_.store(anyStops_.load(word_) | where);
    b_.jump(nextWarp_);
  }

  Ir interpret(const Segment& segment, Ir lanes) {
    return b_.call(word_, field(offsetof(Context, interpret)).load(b_.pointer(), 8),
                   {context_, b_.word(segment.program), lanes});
  }

  Scope scopeFor(Ir lanes, Label fallback) {
    const Label start = b_.label();
    b_.jump(start);
    b_.moveTo(start);
    return {b_, meanings_, plan_, context_, registers_, windows_, warp_, lanes, start, fallback};
  }

  // Goes to `done` if it has done the work.
  void emitHopeful(const Segment& segment, Label done) {
    const Label otherwise = b_.label();
    b_.jumpIf(active().compare(LLVMIntNE, -1), otherwise);
    emitSegment(scopeFor(b_.word(~0U), otherwise), segment);
    b_.jump(done);
    b_.moveTo(otherwise);
  }

  void emitWork(const Segment& segment, Label done) {
    if (segment.isCompiled) {
      const Label fallback = b_.label();
      const Ir isWhole = active().compare(LLVMIntEQ, -1);
      const auto forAll = [&] { emitSegment(scopeFor(b_.word(~0U), fallback), segment); };
      const auto forAny = [&] { emitSegment(scopeFor(active(), fallback), segment); };
      if (segment.needsWholeWarp) {
        b_.require(isWhole, fallback);
        forAll();
      } else if (isWorthACopyWithoutMasks(segment)) {
        b_.either(isWhole, forAll, forAny);
      } else {
        forAny();
      }
      b_.jump(done);
      b_.moveTo(fallback);
    }
    const Ir answer = interpret(segment, active());
    leaveUnless(answer.isZero(), answer - 1);
    b_.jump(done);
    b_.moveTo(done);
  }

  Ir conditionOf(const PlannedBlock& block) {
    const Ir mask = (registers_ + block.condition.slot).load(word_, 4);
    return block.negated ? ~mask : mask;
  }

  void enter(Ir lanes, const Edge& edge) {
    active_.store(lanes);
    if (edge.polls) return leave(b_.word(edge.handOver));
    if (edge.handOver != kNone) {
      const Ir trips = trips_.load(word_) - 1;
      trips_.store(trips);
      leaveUnless(trips.isSet(), b_.word(edge.handOver));
    }
    b_.jump(starts_[edge.target]);
  }

  // Goes to the lowest block that has lanes. `moves` are sorted, and some of them has lanes.
  void proceed(std::span<const Move> moves) {
    const std::vector<Index>& frontier = plan_.blocks[block_].frontier;
    auto waiting = frontier.begin();
    const auto waitFrom = [&](std::size_t first) {
      for (const Move& move : moves.subspan(first)) {
        const Ir place = waitingAt(move.edge.target);
        place.store(place.load(word_, 4) | move.lanes, 4);
      }
    };
    const auto tryGoing = [&](Ir present, std::size_t firstLeft, Ir lanes, const Edge& edge) {
      const Label no = b_.label();
      b_.jumpIf(present.isZero(), no);
      waitFrom(firstLeft);
      enter(lanes, edge);
      b_.moveTo(no);
    };
    for (std::size_t i = 0; i <= moves.size(); ++i) {
      const Index target = i < moves.size() ? moves[i].edge.target : kNone;
      for (; waiting != frontier.end() && *waiting < target; ++waiting) {
        tryGoing(waitingAt(*waiting).load(word_, 4), i, b_.word(0), {*waiting});
      }
      if (i == moves.size()) return stop(kExited);
      if (i + 1 == moves.size()) return enter(moves[i].lanes, moves[i].edge);
      tryGoing(moves[i].lanes, i + 1, moves[i].lanes, moves[i].edge);
    }
  }

  void proceed(Ir lanes, const Edge& edge) { proceed(std::array{Move{lanes, edge}}); }

  void emitBranch(const PlannedBlock& block) {
    const Ir lanes = active(), condition = conditionOf(block);
    const Ir taken = condition & lanes, rest = lanes & ~condition;
    // The interpreter lets others run between the trips of a loop that polls.
    if (block.taken.polls) leaveUnless(taken.isZero(), b_.word(block.handOver));
    if (block.next.polls) leaveUnless(rest.isZero(), b_.word(block.handOver));
    if (block.condition.isScalar || block.taken.target == block.next.target) {
      const Label notTaken = b_.label();
      b_.jumpIf(condition.isZero(), notTaken);
      proceed(lanes, block.taken);
      b_.moveTo(notTaken);
      return proceed(lanes, block.next);
    }
    std::array moves{Move{taken, block.taken}, Move{rest, block.next}};
    if (block.taken.target > block.next.target) std::swap(moves[0], moves[1]);
    proceed(moves);
  }

  void emitExit(const PlannedBlock& block) {
    const Ir lanes = active(),
             leaving = block.ending == Ending::Exit ? lanes : conditionOf(block) & lanes;
    ofWarp(offsetof(Context, alive)).store(alive() & ~leaving, 4);
    if (block.ending == Ending::ExitIf) {
      const Label none = b_.label();
      b_.jumpIf((lanes & ~leaving).isZero(), none);
      proceed(lanes & ~leaving, block.next);
      b_.moveTo(none);
    }
    proceed({});
  }

  // Runs each lane to the end of a loop of one block. A failed check, or the end of the turn,
  // leaves the lanes that are not done to the code for whole warps.
  void emitLoopForFewLanes(const PlannedBlock& block) {
    const Label many = b_.label(), givesUp = b_.label();
    const Ir lanes = active(), left = b_.variable(word_);
    b_.jumpIf(lanes.bitCount().compare(LLVMIntUGT, block.fewLanes), many);
    left.store(lanes);
    emitLaneLoop(scopeFor(lanes, givesUp), block, left, trips_);
    proceed(lanes, block.next);

    b_.moveTo(givesUp);
    const Ir done = waitingAt(block.next.target);
    active_.store(left.load(word_));
    done.store(done.load(word_, 4) | (lanes & ~active()), 4);
    b_.jump(many);
    b_.moveTo(many);
  }

  void emitBlock(const PlannedBlock& block) {
    b_.moveTo(starts_[block_]);
    if (block.lanesMayWait) {
      active_.store(active() | waitingAt(block_).load(word_, 4));
      waitingAt(block_).store(b_.word(0), 4);
    }
    if (block.fewLanes > 0) emitLoopForFewLanes(block);
    for (auto segment = block.segments.begin(); segment != block.segments.end(); ++segment) {
      const Label done = b_.label();
      if (segment->isHopeful) emitHopeful(*segment++, done);
      emitWork(*segment, done);
    }
    switch (block.ending) {
      case Ending::Jump: return proceed(active(), block.next);
      case Ending::Branch: return emitBranch(block);
      case Ending::ExitIf:
      case Ending::Exit: return emitExit(block);
      case Ending::Barrier:
        if (!block.frontier.empty())
          leaveUnless(active().compare(LLVMIntEQ, alive()), b_.word(block.handOver));
        if (!block.next.polls) nextEntry_.store(b_.word(block.next.target));
        return stop(block_);
      case Ending::HandOver: return leave(b_.word(block.handOver));
    }
  }

  Builder& b_;
  const MeaningLibrary& meanings_;
  const Plan& plan_;
  const Type word_;
  const Ir context_;
  // Variables. The bits that all the stops of a phase have, and that any has, tell if they agree.
  const Ir active_, trips_, outcome_, commonStops_, anyStops_, nextEntry_;
  Label nextWarp_, leave_;
  std::vector<Label> starts_;
  Ir warp_, registers_, waiting_, windows_;
  Index block_ = 0;
};

}  // namespace

void emitKernel(Builder& builder, const MeaningLibrary& meanings, const Plan& plan) {
  KernelEmitter(builder, meanings, plan).emit();
}

}  // namespace ocelot::jit
