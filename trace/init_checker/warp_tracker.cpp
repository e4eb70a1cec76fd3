// The tracker's way through a function: arithmetic, branches and calls.
#include "trace/init_checker/warp_tracker.h"

#include <algorithm>
#include <utility>

#include "trace/init_checker/propagation.h"

namespace ocelot::trace::init {
namespace {

// Arguments and results have their cells in this pattern.
constexpr Cell kCellsInParcel = 512;
constexpr Cell cellInTransit(std::size_t parcel, std::size_t index) {
  return static_cast<Cell>(parcel * kCellsInParcel + index);
}

}  // namespace

const Program* WarpTracker::programOf(const WarpEvent& event) const {
  const Program* const program = cursor_.program;
  if (program == nullptr) return nullptr;
  const std::vector<ListedInstruction>& instructions = program->listing.instructions;
  const std::uint32_t index = event.instruction.index();
  return index < instructions.size() && instructions[index].info == &event.instruction ? program
                                                                                       : nullptr;
}

void WarpTracker::follow(const WarpEvent& event) {
  if (!std::exchange(following_, true)) event.follow();
}

bool WarpTracker::stopIfClean(const WarpEvent& event) {
  if (!registers_.isClean() || !detours_.empty() || !arrivals_.empty()) return false;
  reset();
  event.unfollow();
  return true;
}

void WarpTracker::finish() {
  advanceTo(cursor_.end);
  reset();
}

void WarpTracker::reset() {
  following_ = false;
  cursor_ = {};
  registers_.clearAll();
  detours_.clear();
  arrivals_.clear();
  copying_ = 0;
}

// Catches up with the lanes that ran last, and turns to those of the event.
void WarpTracker::moveTo(const WarpEvent& event, const Program& program, std::uint32_t index) {
  advanceTo(cursor_.end);
  unsigned frame = kKernelFrame;
  for (const CallSite* call = event.caller; call != nullptr; call = call->caller) ++frame;
  cursor_ = {&program, index,       program.listing.instructions[index].runEnd, event.lanes, 0,
             frame,    event.caller};
}

void WarpTracker::advanceTo(std::uint32_t index) {
  for (; cursor_.next < index; ++cursor_.next, cursor_.served = copying_ = 0) {
    if (step().rule != Rule::Skip) execute({});
  }
}

void WarpTracker::reach(const ProbeEvent& event, const Program& program, std::uint32_t index) {
  const Step& reached = program.steps[index];
  const bool goesOn = cursor_.program == &program && cursor_.next <= index && index < cursor_.end;
  if (goesOn && !reached.opensRun) {
    advanceTo(index);
    cursor_.lanes = event.lanes;
  } else {
    moveTo(event, program, index);
    resume();
    if (reached.rule != Rule::Shuffle && stopIfClean(event)) return;
  }
  if (!reached.isEager) return;

  const LaneMask unsure =
      registers_.undefinedLanes(cursor_.frame, reached.guard.cell) & event.lanes;
  const bool onlyComputes = isLanewise(reached.rule);
  if (!onlyComputes) use(reached.guard.cell, unsure, Use::Branch);
  cursor_.lanes = guardedLanes(reached, event);
  if (accessesMemory(reached.rule)) return;
  if (isCollective(reached.rule)) {
    arrive(event);
  } else {
    execute(event.registers);
  }
  forEachLane(onlyComputes ? unsure : 0, [&](unsigned lane) {
    const Taint cause = taintOf(reached.guard.cell, lane).smeared();
    for (const Cell cell : reached.results) write(cursor_, cell, lane, cause);
  });
  ++cursor_.next;
}

void WarpTracker::enter(const ProbeEvent& event, const Program& program) {
  moveTo(event, program, 0);
  cursor_.end = 0;
  receive(program.parameters, kArguments);
}

// Lanes that start a run may have been waiting for something.
void WarpTracker::resume() {
  const LaneMask lanes = cursor_.lanes;
  for (std::size_t i = 0; i < arrivals_.size();) {
    const Arrival& arrival = arrivals_[i++];
    if ((arrival.at.lanes & lanes) == 0) continue;
    complete(arrival.members, arrival.at.program->steps[arrival.at.next].rule);
    i = 0;
  }
  if (cursor_.next > 0) {
    const Step& before = cursor_.program->steps[cursor_.next - 1];
    // Lanes that came by a label have nothing in transit, and keep what they have.
    if (before.rule == Rule::Call) {
      receive(before.returned, kResults);
      registers_.clearFrame(kArguments, lanes);
    }
  }
  for (Detour& detour : detours_) {
    if (detour.program != cursor_.program || detour.frame != cursor_.frame ||
        detour.branch->join != cursor_.next) {
      continue;
    }
    for (const Cell cell : detour.branch->results) {
      forEachLane(detour.lanes & lanes,
                  [&](unsigned lane) { write(cursor_, cell, lane, detour.cause); });
    }
    detour.lanes &= ~lanes;
  }
  std::erase_if(detours_, [](const Detour& detour) { return detour.lanes == 0; });
}

void WarpTracker::execute(Views views) {
  const Step& step = this->step();
  if (isLanewise(step.rule)) return compute(step, views);
  if (accessesMemory(step.rule)) {
    // These lanes had a fault, or reached memory that is not watched.
    const LaneMask unserved = cursor_.lanes & ~cursor_.served;
    for (const Cell cell : step.addresses) use(cell, unserved, Use::Address);
    return defineResults(step, step.rule == Rule::OtherAccess ? cursor_.lanes : unserved);
  }
  switch (step.rule) {
    case Rule::LoadParameter:
    case Rule::StoreParameter: return transferParameter(step);
    case Rule::Branch: return branch(step);
    case Rule::Call: return call(step);
    case Rule::Return:
      send(cursor_.program->results, kResults);
      return registers_.clearFrame(cursor_.frame, cursor_.lanes);
    default:
      for (const Source& source : step.sources)
        use(source.cell, cursor_.lanes,
            instruction().opcode() == "brx" ? Use::Branch : Use::Barrier);
      defineResults(step, cursor_.lanes);
  }
}

LaneMask WarpTracker::undefinedSources(const Step& step) const {
  LaneMask lanes = 0;
  for (const Source& source : step.sources)
    lanes |= registers_.undefinedLanes(cursor_.frame, source.cell);
  return lanes;
}

void WarpTracker::write(const Cursor& at, Cell cell, unsigned lane, const Taint& taint) {
  if (cell == kNoCell) return;
  registers_.set(at.frame, cell, lane,
                 taint.withBits(taint.bits & lowBits(at.program->cellBits[cell])));
}

void WarpTracker::defineResults(const Step& step, LaneMask lanes) {
  for (const Cell cell : step.results) registers_.clear(cursor_.frame, cell, lanes);
}

void WarpTracker::compute(const Step& step, Views views) {
  const LaneMask lanes = cursor_.lanes & ~cursor_.served;
  const LaneMask undefined = undefinedSources(step) & lanes;
  forEachLane(undefined, [&](unsigned lane) {
    Operands in;
    for (std::size_t i = 0; i < step.sources.size(); ++i) {
      Operand& operand = in[std::min(i, in.size() - 1)];
      operand = {operand.taint | taintOf(step.sources[i].cell, lane),
                 valueOf(step.sources[i], views, lane)};
    }
    for (unsigned i = 0; i < step.results.size(); ++i)
      write(cursor_, step.results[i], lane, propagate(step, in, i));
  });
  defineResults(step, lanes & ~undefined);
}

void WarpTracker::transferParameter(const Step& step) {
  const unsigned bits = std::min<unsigned>(step.bits, 64);
  std::uint32_t position = step.offset * 8;
  for (const Cell result : step.results) {
    const Cell cell = step.parameter + position / 64;
    const LaneMask undefined = registers_.undefinedLanes(cursor_.frame, cell) & cursor_.lanes;
    registers_.clear(cursor_.frame, result, cursor_.lanes);
    forEachLane(undefined, [&](unsigned lane) {
      const Taint whole = taintOf(cell, lane);
      write(cursor_, result, lane,
            extended(whole.withBits(whole.bits >> position % 64), bits, step.isSigned));
    });
    position += bits;
  }
  for (const Source& source : step.sources) {
    const Cell cell = step.parameter + position / 64;
    const std::uint64_t field = lowBits(bits) << position % 64;
    const LaneMask undefined = registers_.undefinedLanes(cursor_.frame, cell) |
                               registers_.undefinedLanes(cursor_.frame, source.cell);
    forEachLane(undefined & cursor_.lanes, [&](unsigned lane) {
      const Taint old = taintOf(cell, lane), part = taintOf(source.cell, lane);
      write(cursor_, cell, lane,
            old.withBits(old.bits & ~field) | part.withBits(part.bits << position % 64 & field));
    });
    position += bits;
  }
}

void WarpTracker::branch(const Step& step) {
  LaneMask lanes = registers_.undefinedLanes(cursor_.frame, step.guard.cell) & cursor_.lanes;
  // Whatever happens on a detour is already accounted for.
  for (const Detour& detour : detours_) lanes &= ~detour.lanes;
  if (lanes == 0) return;
  if (step.join == 0) return use(step.guard.cell, lanes, Use::Branch);
  detours_.push_back({cursor_.program, &step, cursor_.frame, lanes,
                      taintOf(step.guard.cell, std::countr_zero(lanes)).smeared()});
}

void WarpTracker::call(const Step& step) {
  for (const Source& callee : step.sources) use(callee.cell, cursor_.lanes, Use::Call);
  for (const Parcel& parcel : step.arguments) {
    if (step.modeAs<Callee>() != Callee::Heap) break;
    for (const Cell cell : parcel) use(cell, cursor_.lanes, Use::Call);
  }
  send(step.arguments, kArguments);
  for (const Parcel& parcel : step.returned) {
    for (const Cell cell : parcel) registers_.clear(cursor_.frame, cell, cursor_.lanes);
  }
}

void WarpTracker::send(const std::vector<Parcel>& parcels, unsigned frame) {
  registers_.clearFrame(frame, cursor_.lanes);
  for (std::size_t i = 0; i < parcels.size(); ++i) {
    for (std::size_t j = 0; j < parcels[i].size(); ++j) {
      const Cell cell = parcels[i][j];
      forEachLane(registers_.undefinedLanes(cursor_.frame, cell) & cursor_.lanes,
                  [&](unsigned lane) {
                    registers_.set(frame, cellInTransit(i, j), lane, taintOf(cell, lane));
                  });
    }
  }
}

// The cells are defined already: those of a new frame, and those that a call is to fill.
void WarpTracker::receive(const std::vector<Parcel>& parcels, unsigned frame) {
  for (std::size_t i = 0; i < parcels.size(); ++i) {
    for (std::size_t j = 0; j < parcels[i].size(); ++j) {
      const Cell cell = cellInTransit(i, j);
      forEachLane(registers_.undefinedLanes(frame, cell) & cursor_.lanes, [&](unsigned lane) {
        write(cursor_, parcels[i][j], lane, registers_.get(frame, cell, lane));
      });
    }
  }
  registers_.clearFrame(frame, cursor_.lanes);
}

void WarpTracker::use(Cell cell, LaneMask lanes, Use how) {
  forEachLane(registers_.undefinedLanes(cursor_.frame, cell) & lanes,
              [&](unsigned lane) { report(taintOf(cell, lane), how); });
}

void WarpTracker::report(const Taint& taint, Use how) {
  if (!taint || std::exchange(lastReported_, taint.origin) == taint.origin) return;
  context_.origins.report(taint.origin, how,
                          [this] { return framesOf(instruction(), cursor_.caller, "use"); });
}

OriginKey WarpTracker::keyOf(Origin::Kind kind, OriginId earlier, std::uint64_t place) const {
  // The calls further out would tell apart every depth of a recursion.
  constexpr unsigned kCallers = 6;
  std::uint64_t site = cursor_.program->id << 32 | cursor_.next;
  const CallSite* call = cursor_.caller;
  for (unsigned i = 0; i < kCallers && call != nullptr; ++i, call = call->caller)
    site = site * 1000003 + reinterpret_cast<std::uintptr_t>(call->instruction);
  return {kind, earlier, site, place};
}

Origin WarpTracker::describe(const WarpEvent& event, unsigned lane, std::string_view role) const {
  return {.locations = framesOf(instruction(), cursor_.caller, role),
          .kernel = std::string(event.launch.kernel),
          .block = event.block,
          .thread = event.thread(lane)};
}

}  // namespace ocelot::trace::init
