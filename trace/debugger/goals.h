// Where `step`, `finish` and their like end. A goal sees each step of one thread. Forwards, the
// launch stops at the first that the goal takes. Backwards, the goal sees all steps from the start
// of the launch, and the last that it takes counts.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trace/debugger/frames.h"
#include "trace/debugger/locations.h"

namespace ocelot::debugger {

struct Moment {
  const StepEvent& event;
  const Function& function;
  std::uint64_t time;  // Counts the launch's steps from 1.

  const Places& places() const { return function.placesOf(event.instruction); }
  bool isStatement() const { return function.isStatement(event.instruction); }
  ThreadId thread(unsigned lane) const { return {event.block, event.warp * kWarpSize + lane}; }
  // Without those whose guard is false.
  LaneMask lanesThatRun() const;
};

struct Stop {
  enum class Reason : std::uint8_t {
    Step,
    Instruction,
    Focus,
    Entry,
    Breakpoint,
    Watchpoint,
    Fault,
    Interrupt
  };

  Reason reason = Reason::Step;
  std::uint64_t time = 0;
  ThreadId thread;
  unsigned level = kInnermost;
  std::string text;  // Whole lines.
  std::vector<int> breakpoints;
  std::optional<Value> returned;
};

// It need not fill in the time or the thread.
using Goal = std::function<std::optional<Stop>(const Moment&)>;

enum class Calls : std::uint8_t { Enter, PassOver };

Goal nextLine(const Frame& from, Calls calls);
Goal laterLine(const Frame& from);
Goal nextInstruction(const Frame& from, Calls calls);
Goal endOfFrame(const Frame& from);
// Or the end of the frame. With PassOver, deeper calls do not count.
Goal reachLocation(const Frame& from, CodeLocation location, Calls calls);
Goal reachInstruction(const Frame& where);

Goal earlierLine(const Frame& from, Calls calls);
Goal earlierInstruction(const Frame& from, Calls calls);
Goal callOfFrame(const Frame& from);

// The first of the user's own levels, from this one inwards.
std::optional<unsigned> userLevel(const Places& places, unsigned from);

}  // namespace ocelot::debugger
