// Tells when a launch meets a breakpoint or a watchpoint.
#pragma once

#include <map>
#include <vector>

#include "trace/debugger/goals.h"
#include "trace/debugger/setup.h"

namespace ocelot {
struct AccessEvent;
}

namespace ocelot::debugger {

// What the debugger knows of a process, whether or not a launch is running.
struct Knowledge {
  Setup setup;
  Symbols symbols;
  Listings listings;
  Memos memos;
  std::string output;  // For the user, and not yet handed on.
};

// A function's instructions that need a closer look.
class Marks {
 public:
  enum Mark : std::uint8_t {
    kBreakpoint = 1,
    kEntry = 2,  // Of a kernel, after its prologue.
    kExit = 4,
    kBrkpt = 8,
    kAssert = 16,
    kIrreversible = 32,
    kSurfaceWrite = 64,
  };
  struct Site : CodeLocation::Site {
    int breakpoint;
  };

  explicit Marks(const Function& function);

  const Function& function() const { return function_; }
  unsigned at(std::uint32_t instruction, const Setup& setup) {
    if (revision_ != setup.revision) placeBreakpoints(setup);
    return marks_[instruction];
  }
  const std::vector<Site>& sites() const { return sites_; }

 private:
  void placeBreakpoints(const Setup& setup);

  const Function& function_;
  std::vector<std::uint8_t> marks_;
  std::vector<Site> sites_;
  std::uint64_t revision_ = 0;
};

// For one launch. Going backwards, nothing is counted, and a watchpoint stops before its cause.
class Triggers {
 public:
  Triggers(Knowledge& known, HeldLaunch& launch) : known_(known), launch_(launch) {}

  // When the launch goes on from a stop, or begins again.
  void resume(bool backwards, bool fromStart);
  // `focus` is preferred among the lanes that meet the breakpoint; with `onlyFocus`, required.
  void checkBreakpoints(const Moment& now, const Marks& marks, const ThreadId& focus,
                        bool onlyFocus, std::vector<Stop>& stops);
  void access(const AccessEvent& event, std::uint64_t time);
  void checkWatchpoints(const Moment& now, bool exits, std::vector<Stop>& stops) {
    if (!touches_.empty() || watchesExpressions()) checkWatchpointsNow(now, exits, stops);
  }

 private:
  struct Touch {
    int breakpoint;
    ThreadId thread;  // The first of the lanes.
    LaneMask lanes;
    std::uint64_t time;
    bool writes;
    std::string where, before;
  };
  struct Sample {
    std::optional<Value> value;
    std::uint64_t time = 0;  // Of the thread's latest step in the frame.
  };

  bool watchesExpressions() {
    if (revision_ != known_.setup.revision) listWatches();
    return !samples_.empty();
  }
  void listWatches();
  void checkWatchpointsNow(const Moment& now, bool exits, std::vector<Stop>& stops);
  void checkTouch(const Touch& touch, const Moment& now, std::vector<Stop>& stops);
  void checkExpression(int number, const Moment& now, bool exits, std::vector<Stop>& stops);
  std::optional<Value> sample(const Watch& watch) const;
  std::string contentOf(const Watch& watch) const;
  std::string change(const std::string& before, const std::string& after) const;
  bool holds(const Breakpoint& breakpoint, const ThreadId& thread, unsigned level,
             std::string& complaint) const;
  bool counts(Breakpoint& breakpoint) const;

  Knowledge& known_;
  HeldLaunch& launch_;
  bool backwards_ = false;
  std::uint64_t revision_ = 0;
  std::vector<int> inMemory_;
  std::map<int, Sample> samples_;
  std::vector<Touch> touches_;
};

}  // namespace ocelot::debugger
