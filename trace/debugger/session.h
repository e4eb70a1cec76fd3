// Carries out the user's commands. There is one in each debugged process, and one in `ocelot debug`
// for the times when none of those is stopped.
#pragma once

#include <fmt/core.h>

#include <deque>

#include "ocelot/trace/source_location.h"
#include "trace/debugger/formatting.h"
#include "trace/debugger/run.h"
#include "trace/debugger/sources.h"

namespace ocelot::debugger {

class Session : public Knowledge {
 public:
  // A command or a query; see protocol.h.
  Reply answer(const Message& request);

  // These two describe a stop. They give nothing if commands that were waiting for it go on.
  std::optional<StopNotice> stopIn(Run& run, const Stop& stop);
  StopNotice stopInHost(const std::string& text, std::vector<SourceLocation> stack);
  // The program goes on.
  void leave();

  // The rest is for commands, and throws Error.
  template <class... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    output += fmt::format(format, std::forward<Arguments>(arguments)...);
  }
  void ask(Action action, std::string_view argument = {});
  // Runs the command again after the next steps, unless something else stops the launch.
  void repeat(std::string_view command, std::uint32_t times);
  // The lines up to `end` become the breakpoint's commands.
  void collectFor(int breakpoint);
  void ignoreLatestBreakpoint(std::uint32_t times);

  bool isInKernel() const { return run_ != nullptr; }
  Run& run() const;
  HeldLaunch& launch() const { return run().launch(); }
  const std::vector<SourceLocation>& hostStack() const { return hostStack_; }

  // Of the thread in focus; the innermost first.
  const std::vector<Frame>& frames() const;
  const Frame& frame() const { return frames()[selected_]; }
  std::size_t selected() const { return selected_; }
  void select(std::size_t index);
  std::vector<Frame> framesOf(const ThreadId& thread) const;
  void focusOn(const ThreadId& thread);
  // Shows the thread inside the inlined call that it is about to enter, if there is one.
  bool enterInlinedCall();
  // As the Debug Adapter Protocol numbers them.
  int idOf(const ThreadId& thread) const;
  ThreadId threadWith(int id) const;

  Surroundings surroundings(const Frame* in);
  Surroundings surroundings() { return surroundings(isInKernel() ? &frame() : nullptr); }
  Value evaluate(std::string_view text);
  std::string show(const Value& value, Format format = {}) const;
  // Gives its number in the history.
  std::size_t remember(const Value& value);

  std::string pathOf(const SourceFile& file) const;
  std::string nameOf(const Frame& in) const;
  std::string describeFrame(const Frame& in) const;
  void printFocus(std::string_view lead);
  void printSourceLine(const Frame& in);
  void printInstruction(const Frame& in, std::uint32_t index);
  void printDisplay(const Display& display);

  Sources sources;
  // Where `list` and `x` go on.
  struct {
    const SourceFile* file = nullptr;
    int first = 0, next = 0;
  } listed;
  struct {
    Address next = 0;
    Format format;
  } examined;

 private:
  Reply attempt(const Message& request);
  void execute(std::string_view line);
  void collect(std::string_view line);
  void setFocus(const ThreadId& thread, unsigned level, bool selectsUserCode);
  void printStop(const Stop& stop, const std::optional<Frame>& before);
  void queueCommands(const Stop& stop);

  Run* run_ = nullptr;
  std::vector<SourceLocation> hostStack_;
  std::vector<Frame> frames_;
  std::size_t selected_ = 0;
  std::optional<Frame> previous_;  // What was selected when the launch went on.
  std::uint64_t previousLaunch_ = 0;

  Reply reply_;
  std::deque<std::string> queued_;
  std::string repeatedCommand_;
  std::uint32_t repeats_ = 0;
  int collecting_ = 0, latestBreakpoint_ = 0;
};

// A command that leaves all its work to the front end.
template <Action What>
void ask(Session& session, std::string_view arguments) {
  session.ask(What, arguments);
}

}  // namespace ocelot::debugger
