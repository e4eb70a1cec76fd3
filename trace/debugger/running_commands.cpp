// Commands that let the program go on, or take a launch back.
#include <algorithm>

#include "trace/debugger/commands.h"
#include "trace/debugger/session.h"

namespace ocelot::debugger {
namespace {

using enum Repetition;

enum class Way : std::uint8_t { Forwards, Backwards };

void go(Session& session, Way way, Goal goal) {
  const ThreadId thread = session.frame().thread;
  if (way == Way::Forwards) {
    session.run().goForwards(thread, std::move(goal));
  } else {
    session.run().goBackwards(thread, std::move(goal));
  }
  session.ask(Action::Resume);
}

const Frame& startOf(Session& session) {
  session.run();
  return session.frame();
}

bool hasLines(const Session& session) {
  return std::ranges::any_of(session.frames(),
                             [](const Frame& frame) { return frame.place().line != 0; });
}

std::uint32_t countIn(std::string_view text) {
  return text.empty() ? 1 : std::max(parseCount(text), 1U);
}

// Code with no lines is stepped by instructions, as in the original debugger.
template <Way How, Calls Into, bool ByLine>
void step(Session& session, std::string_view arguments) {
  constexpr bool kForwards = How == Way::Forwards;
  std::uint32_t count = countIn(arguments);
  session.run();
  const bool byLine = ByLine && hasLines(session);
  while (byLine && kForwards && Into == Calls::Enter && session.enterInlinedCall()) {
    session.print("{}\n", session.describeFrame(session.frame()));
    session.printSourceLine(session.frame());
    if (--count == 0) return;
  }
  const Frame& from = byLine ? session.frame() : session.frames().front();
  const auto goalOf = byLine ? (kForwards ? nextLine : earlierLine)
                             : (kForwards ? nextInstruction : earlierInstruction);
  go(session, How, goalOf(from, Into));
  session.repeat(fmt::format("{}{}{}", kForwards ? "" : "reverse-",
                             Into == Calls::Enter ? "step" : "next", ByLine ? "" : "i"),
                 count - 1);
}

void resume(Session& session, std::string_view arguments) {
  const std::uint32_t count = countIn(arguments);
  if (count > 1) session.ignoreLatestBreakpoint(count - 1);
  if (session.isInKernel()) go(session, Way::Forwards, nullptr);
  session.ask(Action::Resume);
}

void reverseContinue(Session& session, std::string_view) {
  session.run();
  go(session, Way::Backwards, nullptr);
}

template <Way How>
void finish(Session& session, std::string_view) {
  const Frame& from = startOf(session);
  if (&from == &session.frames().back())
    throw Error("\"finish\" not meaningful in the outermost frame.");
  go(session, How, How == Way::Forwards ? endOfFrame(from) : callOfFrame(from));
  session.print("Run {} #{}  {}\n", How == Way::Forwards ? "till exit from" : "back to call of",
                session.selected(), session.describeFrame(from));
}

template <Calls Into>
void advance(Session& session, std::string_view arguments) {
  const Frame& from = startOf(session);
  if (arguments.empty() && Into == Calls::Enter) throw Error("Argument required (a location).");
  if (arguments.empty()) return go(session, Way::Forwards, laterLine(from));
  const CodeLocation location = CodeLocation::parse(absoluteLocation(session, arguments));
  if (!location.resolve(session.symbols))
    throw Error(fmt::format("No device code at {}.", arguments));
  go(session, Way::Forwards, reachLocation(from, location, Into));
}

constexpr Way kOn = Way::Forwards, kBack = Way::Backwards;

constexpr Command kCommands[] = {
    {"run r", ask<Action::Run>, "[ARGS]",
     "Start the program, or start it again\nA shell reads the arguments, so < and > work"},
    {"start", ask<Action::Start>, "[ARGS]", "The same, and stop in the first kernel"},
    {"continue c cont", resume, "[N]", "Go on; with N, to the Nth hit of this breakpoint", Whole},
    {"step s", step<kOn, Calls::Enter, true>, "[N]",
     "To the thread's next line, into calls\nThe toolkit's headers are passed over", Whole},
    {"next n", step<kOn, Calls::PassOver, true>, "[N]", "To its next line, over calls", Whole},
    {"stepi si", step<kOn, Calls::Enter, false>, "[N]", "To its next PTX instruction", Whole},
    {"nexti ni", step<kOn, Calls::PassOver, false>, "[N]", "The same, over calls", Whole},
    {"finish fin", finish<kOn>, "", "Until the frame returns", Whole},
    {"until u", advance<Calls::PassOver>, "[LOCATION]",
     "To a later line, and so out of a loop; or to the location", Whole},
    {"advance", advance<Calls::Enter>, "LOCATION", "To the location, also in a deeper call"},
    {"reverse-continue rc", reverseContinue, "",
     "Back to the last breakpoint or watched write of this launch", Whole},
    {"reverse-step rs", step<kBack, Calls::Enter, true>, "[N]", "Back a line, into calls", Whole},
    {"reverse-next rn", step<kBack, Calls::PassOver, true>, "[N]", "Back a line, over calls",
     Whole},
    {"reverse-stepi rsi", step<kBack, Calls::Enter, false>, "[N]", "Back an instruction", Whole},
    {"reverse-nexti rni", step<kBack, Calls::PassOver, false>, "[N]", "The same, over calls",
     Whole},
    {"reverse-finish", finish<kBack>, "", "Back to the call of this frame", Whole},
    {"kill k", ask<Action::Kill>, "", "End the program"},
    {"detach", ask<Action::Detach>, "", "Let the program run on, and stop it no more"},
};

}  // namespace

Commands runningCommands() { return kCommands; }

}  // namespace ocelot::debugger
