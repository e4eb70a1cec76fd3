// Steers one launch. It goes backwards by running it again from its start: once to find the last
// place that qualifies, and once more to stop there.
#pragma once

#include <unordered_set>

#include "ocelot/trace/finding.h"
#include "trace/debugger/triggers.h"
#include "trace/debugger/undo_log.h"

namespace ocelot::debugger {

class Run {
 public:
  Run(Knowledge& known, HeldLaunch& launch, const MemoryMap& memory, bool stopsAtEntry);

  HeldLaunch& launch() const { return launch_; }
  std::uint64_t time() const { return time_; }
  std::uint64_t begunBlocks() const { return begunBlocks_.size(); }
  bool isRestarting() const { return restarting_; }
  bool isRepeating() const { return phase_ != Phase::Forward; }
  bool hasEnded(const ThreadId& thread) const;

  // What the launch does. It must stop if the answer says so.
  std::optional<Stop> step(const StepEvent& event, Marks& marks);
  std::optional<Stop> fail(std::string_view why);
  void access(const AccessEvent& event);
  // A stop where the launch is, in the thread that the text names first, if that is there.
  Stop stopHere(Stop::Reason reason, std::string text, std::string_view naming = {}) const;
  // A checker may speak only when the thread has gone on, or has ended. If so, and if it can, the
  // launch goes back to the finding's line, and makes the stop there.
  bool goBackToCause(const Finding& finding, const Stop& stop);
  void forbidReversal(std::string_view why) { obstacle_ = why; }

  // What the user asks for while it is stopped. With no goal, it runs to a breakpoint or a
  // watchpoint. They throw Error.
  void goForwards(const ThreadId& thread, Goal goal);
  void goBackwards(const ThreadId& thread, Goal goal);
  // To the time at which another thread is at that instruction. If it never is, back to here.
  void goToThread(const ThreadId& thread, const Frame& where);
  void store(const Value& value);

 private:
  enum class Phase : std::uint8_t { Forward, Search, Seek };
  struct Edit {
    std::uint64_t time, path;
    Value value;
  };

  void beginAgain();
  void noteStep(const Moment& now, unsigned marked);
  void repeatEdits();
  void apply(const Value& value);
  void collect(const Moment& now, Marks& marks, unsigned marked);
  void collectEvents(const Moment& now, unsigned marked);
  std::optional<Stop> stepForwards(const Moment& now, unsigned marked);
  void search();
  void restartFor(Phase phase);
  bool canGoBack() const { return obstacle_.empty() && undo_.isComplete(); }
  void requireReversible() const;
  void steer(const ThreadId& thread, Goal goal, bool changesFocus);

  Knowledge& known_;
  HeldLaunch& launch_;
  Triggers triggers_;
  UndoLog undo_;
  std::vector<Edit> edits_;
  std::string obstacle_;
  const bool stopsAtEntry_;

  // Of this pass.
  std::uint64_t time_ = 0;
  std::uint64_t path_ = 0;  // A hash of all its steps.
  ThreadId firstRunning_;
  LaneMask running_ = 0;
  std::unordered_set<std::uint64_t> begunBlocks_;
  bool entered_ = false, doomed_ = false;

  Phase phase_ = Phase::Forward;
  bool restarting_ = false;
  ThreadId thread_;
  Goal goal_;
  bool changesFocus_ = false, threadLeft_ = false;
  std::vector<Stop> stops_;  // Of this step.
  std::optional<Stop> target_;
  std::uint64_t origin_ = 0, originPath_ = 0;
};

}  // namespace ocelot::debugger
