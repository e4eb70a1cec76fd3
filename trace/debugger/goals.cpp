#include "trace/debugger/goals.h"

#include <algorithm>
#include <utility>

#include "trace/debugger/expression.h"

namespace ocelot::debugger {
namespace {

using Reason = Stop::Reason;

std::optional<Stop> stopAt(std::optional<unsigned> level, Reason reason = Reason::Step) {
  return level ? std::optional(Stop{.reason = reason, .level = *level}) : std::nullopt;
}

std::optional<Stop> stopIf(bool stops, Reason reason) {
  return stops ? stopAt(kInnermost, reason) : std::nullopt;
}

const Places& placesOf(const Frame& frame) { return frame.function->placesOf(frame.instruction); }

// How many levels, from the outermost, are the same calls.
unsigned commonLevels(const Places& a, const Places& b) {
  const auto same = [](const Place& x, const Place& y) { return x.instance == y.instance; };
  return std::ranges::mismatch(a, b, same).in1 - a.begin();
}

// If the thread has left the frame: the level at which it is now.
std::optional<unsigned> levelAfter(const Frame& from, const Moment& now) {
  if (now.event.depth != from.depth)
    return now.event.depth < from.depth ? std::optional(kInnermost) : std::nullopt;
  const unsigned common = std::max(commonLevels(placesOf(from), now.places()), 1U);
  return common <= from.level && now.isStatement() ? std::optional(common - 1) : std::nullopt;
}

class NextLine {
 public:
  NextLine(const Frame& from, Calls calls, bool onlyLater)
      : from_(from), enters_(calls == Calls::Enter), onlyLater_(onlyLater) {}

  std::optional<Stop> operator()(const Moment& now) {
    if (!now.isStatement()) return std::nullopt;
    const Places& places = now.places();
    if (adrift_) return stopAt(shown(places, 0));
    if (now.event.depth > from_.depth) return stopAt(enters_ ? shown(places, 0) : std::nullopt);
    if (const std::optional<unsigned> left = levelAfter(from_, now)) {
      for (unsigned level = std::min<std::size_t>(*left, places.size() - 1) + 1; level-- > 0;) {
        if (shown(places, level) == level) return stopAt(level);
      }
      adrift_ = true;
      return stopAt(shown(places, 0));
    }
    const Place& place = places[from_.level];
    if (onlyLater_ ? place.line > from_.place().line : !place.hasLineOf(from_.place()))
      return stopAt(from_.level);
    return stopAt(enters_ ? shown(places, from_.level + 1) : std::nullopt);
  }

 private:
  // Who is in a library's code already may step through it.
  std::optional<unsigned> shown(const Places& places, unsigned level) const {
    if (from_.place().file->isLibrary && from_.place().line != 0 && level < places.size())
      return level;
    return userLevel(places, level);
  }

  Frame from_;
  bool enters_, onlyLater_;
  bool adrift_ = false;  // It has returned into a library, which may call the user's code again.
};

class EarlierLine {
 public:
  EarlierLine(const Frame& from, Calls calls) : from_(from), enters_(calls == Calls::Enter) {}

  std::optional<Stop> operator()(const Moment& now) {
    latest_.resize(now.event.depth + 1);
    if (!now.isStatement()) return std::nullopt;
    const Places& places = now.places();
    const Places* const before = std::exchange(latest_.back(), &places);
    unsigned level = 0;
    while (before != nullptr && level < std::min(places.size(), before->size()) &&
           places[level].instance == (*before)[level].instance &&
           places[level].hasLineOf((*before)[level])) {
      ++level;
    }
    const std::optional<unsigned> begun = userLevel(places, level);
    if (!begun || enters_ || now.event.depth < from_.depth) return stopAt(begun);
    const bool inFrame = now.event.depth == from_.depth && *begun <= from_.level &&
                         *begun < commonLevels(placesOf(from_), places);
    return stopAt(inFrame ? begun : std::nullopt);
  }

 private:
  Frame from_;
  bool enters_;
  std::vector<const Places*> latest_;  // For each depth.
};

std::optional<Value> resultOf(const Moment& now, const ThreadId& thread) {
  const Function& function = now.function;
  if (function.scopes().empty() || function.scopes()[0].result == ptx::debug::kVoid ||
      function.body().variables.empty()) {
    return std::nullopt;
  }
  const std::optional<Address> address = now.event.launch.addressOf(thread, 0, std::uint32_t{0});
  if (!address) return std::nullopt;
  const Type type(function.module().types(), function.scopes()[0].result);
  return frozen(Value::ofBytes(type, Value::at(type, *address, &now.event.launch, thread).read()));
}

}  // namespace

LaneMask Moment::lanesThatRun() const {
  const ptx::Instruction& instruction = function.body().instructions[event.instruction];
  LaneMask lanes = event.lanes;
  for (unsigned lane = 0; lane < kWarpSize && instruction.guard != kNone; ++lane) {
    const bool isSet = event.launch.readRegister(thread(lane), 0, instruction.guard) == 1U;
    if (isSet == instruction.guardNegated) lanes &= ~(LaneMask{1} << lane);
  }
  return lanes;
}

std::optional<unsigned> userLevel(const Places& places, unsigned from) {
  for (unsigned level = from; level < places.size(); ++level) {
    if (!places[level].file->isLibrary) return level;
  }
  return std::nullopt;
}

Goal nextLine(const Frame& from, Calls calls) { return NextLine(from, calls, false); }

Goal laterLine(const Frame& from) { return NextLine(from, Calls::PassOver, true); }

Goal nextInstruction(const Frame& from, Calls calls) {
  // A thread that has not had its turn comes first to the instruction at which it is shown.
  const ThreadState state = from.launch->state(from.thread);
  bool arrives = state == ThreadState::Unstarted || state == ThreadState::Ready ||
                 state == ThreadState::Diverged;
  return [=](const Moment& now) mutable {
    const bool moved = !std::exchange(arrives, false) || now.event.instruction != from.instruction;
    return stopIf(moved && (calls == Calls::Enter || now.event.depth <= from.depth),
                  Reason::Instruction);
  };
}

Goal endOfFrame(const Frame& from) {
  return [from, result = std::optional<Value>()](const Moment& now) mutable {
    if (from.level == 0 && now.event.depth == from.depth &&
        now.function.body().instructions[now.event.instruction].opcode == ptx::Opcode::Ret) {
      result = resultOf(now, from.thread);
    }
    std::optional<Stop> stop = stopAt(levelAfter(from, now));
    if (stop) stop->returned = result;
    return stop;
  };
}

Goal reachLocation(const Frame& from, CodeLocation location, Calls calls) {
  std::map<const Function*, std::vector<CodeLocation::Site>> known;
  return [=](const Moment& now) mutable {
    if (calls == Calls::Enter || now.event.depth <= from.depth) {
      const auto [sites, isNew] = known.try_emplace(&now.function);
      if (isNew) sites->second = location.sitesIn(now.function);
      for (const CodeLocation::Site& site : sites->second) {
        if (site.instruction == now.event.instruction) return stopAt(site.level);
      }
    }
    return stopAt(levelAfter(from, now));
  };
}

Goal reachInstruction(const Frame& where) {
  // A kernel's prologue is no place for a look at its variables.
  const std::uint32_t instruction = std::max(where.instruction, where.function->afterPrologue());
  return [=](const Moment& now) {
    const bool isThere = &now.function == where.function && now.event.instruction == instruction;
    return stopAt(isThere ? std::optional(where.level) : std::nullopt, Reason::Focus);
  };
}

Goal earlierLine(const Frame& from, Calls calls) { return EarlierLine(from, calls); }

Goal earlierInstruction(const Frame& from, Calls calls) {
  return [=](const Moment& now) {
    return stopIf(calls == Calls::Enter || now.event.depth <= from.depth, Reason::Instruction);
  };
}

Goal callOfFrame(const Frame& from) {
  return [=](const Moment& now) { return stopAt(levelAfter(from, now)); };
}

}  // namespace ocelot::debugger
