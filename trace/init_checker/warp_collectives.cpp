// The tracker's shuffles and votes. Lanes may come to one at different times. It has happened as
// soon as any of them goes on, and then those that have come are those that took part.
#include <algorithm>

#include "trace/init_checker/warp_tracker.h"

namespace ocelot::trace::init {
namespace {

using Views = std::span<const RegisterView>;

LaneMask membersOf(const Step& step, Views views, unsigned lane, LaneMask running) {
  const auto members = static_cast<LaneMask>(valueOf(step.members, views, lane));
  return members != 0 ? members : running;
}

// Calls visit(lanes, members) for each set of lanes that name the same members.
template <class Visit>
void forEachGroup(const Step& step, Views views, LaneMask running, Visit visit) {
  const bool agree = step.members.view == Source::kUnseen || views[step.members.view].uniform;
  for (LaneMask left = running, lanes = 0; left != 0; left &= ~lanes) {
    const LaneMask members = membersOf(step, views, std::countr_zero(left), running);
    lanes = agree ? left : 0;
    forEachLane(left & ~lanes, [&](unsigned lane) {
      if (membersOf(step, views, lane, running) == members) lanes |= LaneMask{1} << lane;
    });
    visit(lanes, members);
  }
}

unsigned sourceLane(const Step& step, Views views, unsigned lane) {
  const auto self = static_cast<int>(lane);
  const auto offset = static_cast<int>(valueOf(step.sources[1], views, lane) & 31);
  const auto control = static_cast<int>(valueOf(step.sources[2], views, lane) & 0xffff);
  const int segment = control >> 8 & 31, first = self & segment;
  const int limit = first | (control & 31 & ~segment);
  switch (step.modeAs<Direction>()) {
    case Direction::Up: return self - offset >= limit ? self - offset : self;
    case Direction::Down: return self + offset <= limit ? self + offset : self;
    case Direction::Butterfly: return (self ^ offset) <= limit ? self ^ offset : self;
    case Direction::Index: break;
  }
  const int wanted = first | (offset & ~segment);
  return wanted <= limit ? wanted : self;
}

// Those of the lanes that read one outside them.
LaneMask readersOfOthers(const Step& step, Views views, LaneMask lanes) {
  LaneMask readers = 0;
  forEachLane(lanes == kWholeWarp ? 0 : lanes, [&](unsigned lane) {
    readers |= (~lanes >> sourceLane(step, views, lane) & 1) << lane;
  });
  return readers;
}

}  // namespace

void WarpTracker::shuffle(const ProbeEvent& event, const Program& program, std::uint32_t index) {
  if (!following_) {
    const Step& step = program.steps[index];
    bool isPlain = true;
    forEachGroup(step, event.registers, guardedLanes(step, event),
                 [&](LaneMask lanes, LaneMask members) {
                   isPlain &= (members & event.alive & ~lanes) == 0 &&
                              readersOfOthers(step, event.registers, lanes) == 0;
                 });
    if (isPlain) return;
    follow(event);
  }
  reach(event, program, index);
}

// What the lanes' shuffle gives them if the lanes that they read take no part.
Taint WarpTracker::absence(const ProbeEvent& event, LaneMask lanes) {
  if (lanes == 0 || !context_.checksShuffles) return {};
  const auto describeFirst = [&] {
    const unsigned lane = std::countr_zero(lanes);
    Origin origin = describe(event, lane, "shuffle");
    origin.offset = sourceLane(step(), event.registers, lane);
    return origin;
  };
  const OriginKey key = keyOf(Origin::Kind::Shuffle, kNoOrigin, 0);
  return {lowBits(32), origins_.intern(context_.origins, key, describeFirst), true};
}

void WarpTracker::arrive(const ProbeEvent& event) {
  const Step& step = this->step();
  forEachGroup(step, event.registers, cursor_.lanes, [&](LaneMask lanes, LaneMask members) {
    const bool allHere = (members & event.alive & ~lanes) == 0;
    const LaneMask atRisk =
        step.rule == Rule::Shuffle ? readersOfOthers(step, event.registers, lanes) : 0;
    const Taint absent = absence(event, atRisk);
    if (allHere && (undefinedSources(step) & lanes) == 0) {
      defineResults(step, lanes);
      if (step.results.empty()) return;
      return forEachLane(atRisk,
                         [&](unsigned lane) { write(cursor_, step.results[0], lane, absent); });
    }
    Arrival& arrival = arrivals_.emplace_back();
    arrival.at = cursor_;
    arrival.at.lanes = lanes;
    arrival.members = members;
    forEachLane(lanes, [&](unsigned lane) {
      arrival.offered[lane] = taintOf(step.sources[0].cell, lane);
      arrival.votes |= static_cast<LaneMask>(valueOf(step.sources[0], event.registers, lane) & 1)
                       << lane;
      if (step.rule != Rule::Shuffle) return;
      const Taint aim = taintOf(step.sources[1].cell, lane) | taintOf(step.sources[2].cell, lane);
      arrival.from[lane] = aim ? kWarpSize : sourceLane(step, event.registers, lane);
      arrival.otherwise[lane] = aim ? aim.smeared() : absent;
    });
    if (allHere) complete(members, step.rule);
  });
}

void WarpTracker::complete(LaneMask members, Rule rule) {
  const auto takesPart = [&](const Arrival& arrival) {
    return arrival.members == members && arrival.at.program->steps[arrival.at.next].rule == rule;
  };
  Arrival all;
  for (const Arrival& arrival : arrivals_) {
    if (!takesPart(arrival)) continue;
    all.at.lanes |= arrival.at.lanes;
    all.votes |= arrival.votes;
    forEachLane(arrival.at.lanes, [&](unsigned lane) {
      all.offered[lane] = arrival.offered[lane];
      if (arrival.offered[lane]) all.undefined |= LaneMask{1} << lane;
    });
  }
  for (const Arrival& arrival : arrivals_) {
    if (!takesPart(arrival)) continue;
    const std::vector<Cell>& results = arrival.at.program->steps[arrival.at.next].results;
    for (const Cell cell : results) registers_.clear(arrival.at.frame, cell, arrival.at.lanes);
    // A shuffle's second result says only whether the lane was in range.
    for (const Cell cell : std::span(results).first(
             std::min<std::size_t>(results.size(), rule == Rule::Shuffle ? 1 : 2))) {
      forEachLane(arrival.at.lanes, [&](unsigned lane) {
        write(arrival.at, cell, lane, outcome(arrival, lane, all));
      });
    }
  }
  std::erase_if(arrivals_, takesPart);
}

Taint WarpTracker::outcome(const Arrival& arrival, unsigned lane, const Arrival& all) {
  const Step& step = arrival.at.program->steps[arrival.at.next];
  if (step.rule == Rule::Shuffle) {
    const unsigned from = arrival.from[lane];
    const bool isThere = from < kWarpSize && (all.at.lanes >> from & 1) != 0;
    return isThere ? all.offered[from] : arrival.otherwise[lane];
  }
  if (all.undefined == 0) return {};
  const Taint cause = all.offered[std::countr_zero(all.undefined)].smeared();
  if (step.rule == Rule::Gather) return cause;
  const LaneMask sure = all.at.lanes & ~all.undefined;
  const bool someYes = (sure & all.votes) != 0, someNo = (sure & ~all.votes) != 0;
  switch (step.modeAs<Poll>()) {
    case Poll::All: return someNo ? Taint{} : cause;
    case Poll::Any: return someYes ? Taint{} : cause;
    case Poll::Uniform: return someYes && someNo ? Taint{} : cause;
    case Poll::Match:
      if (all.offered[lane]) return cause;
      break;
    case Poll::Ballot: break;
  }
  return cause.withBits(all.undefined);
}

}  // namespace ocelot::trace::init
