// Commands about the threads of a launch, and the focus among them.
#include <algorithm>

#include "support/text.h"
#include "trace/debugger/commands.h"
#include "trace/debugger/session.h"
#include "trace/locations/kernel_frames.h"

namespace ocelot::debugger {
namespace {

using trace::coordinates;

std::string_view nameOf(ThreadState state) {
  constexpr std::string_view kNames[] = {"absent", "exited",   "not started", "running",
                                         "ready",  "diverged", "at barrier",  "waits for lanes"};
  return kNames[static_cast<std::size_t>(state)];
}

// The user's own innermost line, or else the instruction.
std::string positionOf(const Session& session, const ThreadId& thread) {
  const std::vector<Frame> frames = framesOf(session.launch(), session.listings, thread);
  for (const Frame& frame : frames) {
    if (!frame.place().file->isLibrary)
      return fmt::format("{} in {}", describe(frame.place()), shortName(frame.place().function));
  }
  if (frames.empty()) return {};
  return fmt::format("{}+{}", shortName(frames[0].function->name()), frames[0].instruction);
}

std::string statusOf(const Session& session, const ThreadId& thread) {
  return std::string(trimmed(fmt::format("{:<15} {}", nameOf(session.launch().state(thread)),
                                         positionOf(session, thread))));
}

// Calls `print(first, last, text)` for each stretch of indices with one text.
template <class Describe, class Print>
void forEachStretch(unsigned begin, unsigned end, Describe describe, Print print) {
  std::string text = begin < end ? describe(begin) : "";
  for (unsigned first = begin, next = begin + 1; next <= end; ++next) {
    std::string following = next < end ? describe(next) : "";
    if (next < end && following == text) continue;
    print(first, next - 1, text);
    first = next;
    text = std::move(following);
  }
}

std::string range(const std::string& first, const std::string& last) {
  return first == last ? first : first + '-' + last;
}

unsigned threadsInBlock(const Session& session) {
  return static_cast<unsigned>(session.launch().info().block.volume());
}

template <class Describe>
void printForLanes(Session& session, std::string_view heading, Describe describe) {
  const ThreadId focus = session.frame().thread;
  const Dim3 shape = session.launch().info().block;
  const unsigned begin = focus.warp() * kWarpSize;
  session.print("  {:<6} {:<18} {}\n", "Lane", "Thread", heading);
  forEachStretch(
      begin, std::min(begin + kWarpSize, threadsInBlock(session)),
      [&](unsigned index) { return describe(ThreadId{focus.block, index}); },
      [&](unsigned first, unsigned last, const std::string& text) {
        session.print(
            "{} {:<6} {:<18} {}\n", focus.index - first <= last - first ? '*' : ' ',
            range(std::to_string(first - begin), std::to_string(last - begin)),
            range(coordinates(shape.coordinatesOf(first)), coordinates(shape.coordinatesOf(last))),
            text);
      });
}

// A lane that is elsewhere in the same call still has the frame's variables.
std::string valueInLane(Session& session, const ThreadId& thread, const Expression& expression,
                        const Format& format) {
  const Frame& wanted = session.frame();
  const ThreadState state = session.launch().state(thread);
  for (const Frame& frame : session.framesOf(thread)) {
    if (frame.activation() != wanted.activation()) continue;
    try {
      const std::string text =
          session.show(expression.evaluate(session.surroundings(&frame)), format);
      return frame.instruction == wanted.instruction
                 ? text
                 : fmt::format("{}  ({} at {})", text, nameOf(state), positionOf(session, thread));
    } catch (const Error& error) {
      if (frame.instruction == wanted.instruction) return fmt::format("<error: {}>", error.what());
    }
  }
  const std::string position = positionOf(session, thread);
  return fmt::format("({}{}{})", nameOf(state), position.empty() ? "" : " at ", position);
}

void printAcrossLanes(Session& session, std::string_view arguments) {
  Format format = Format::take(arguments);
  format.typesPointer = false;
  if (arguments.empty()) return printLanes(session, "");
  session.run();
  const Expression expression(arguments);
  expression.type(session.surroundings());
  printForLanes(session, arguments, [&](const ThreadId& thread) {
    return valueInLane(session, thread, expression, format);
  });
}

// As in cuda-gdb, the names of coordinates with no values are a question.
bool asksForFocus(std::string_view words) {
  while (!words.empty()) {
    const std::string_view word = takeWord(words);
    if (!ThreadChoice::isKeyword(word) &&
        !contains(" device sm kernel grid ", fmt::format(" {} ", word))) {
      return false;
    }
  }
  return true;
}

// Warps run one after another here, so one that is not held up has to be brought to this place.
void changeFocus(Session& session, std::string_view arguments) {
  const HeldLaunch& launch = session.launch();
  if (asksForFocus(arguments)) return session.printFocus("Current focus is");
  const ThreadId thread =
      ThreadChoice::parse(arguments).appliedTo(session.frame().thread, launch.info());
  const ThreadState state = launch.state(thread);
  const std::vector<const InstructionInfo*> here = launch.stack(session.frame().thread);
  const bool isAway = state == ThreadState::Absent || state == ThreadState::Exited ||
                      ((state == ThreadState::Unstarted || state == ThreadState::Ready) &&
                       thread != session.frame().thread && launch.stack(thread) != here);
  if (isAway) {
    const bool goesBack = session.run().hasEnded(thread);
    session.run().goToThread(thread, session.frames().front());
    session.print("[Running {} to when that thread is here]\n", goesBack ? "back" : "on");
    return session.ask(Action::Resume);
  }
  session.focusOn(thread);
  session.printFocus("Switching focus to");
  session.print("{}\n", session.describeFrame(session.frame()));
  session.printSourceLine(session.frame());
}

void changeThread(Session& session, std::string_view arguments) {
  changeFocus(session, fmt::format("thread {}", arguments));
}

constexpr Command kCommands[] = {
    {"lanes", printAcrossLanes, "[/F] EXPR", "Show the value in every lane of the warp",
     Repetition::Whole},
    {"cuda", changeFocus, "[block B] [thread T] [warp W] [lane L]",
     "Change the focus, or show it\nB and T are a number or (X,Y,Z)\nIf the thread has not come "
     "this far, or has ended, the launch runs on or back to when it is here"},
    {"thread t", changeThread, "[T]", "The same as `cuda thread`"},
};

}  // namespace

Commands threadCommands() { return kCommands; }

void printKernels(Session& session, std::string_view) {
  if (!session.isInKernel()) return session.print("No kernel is stopped.\n");
  const LaunchInfo& info = session.launch().info();
  session.print("  Kernel Device GridDim        BlockDim       Shared   Function\n");
  session.print("* {:<6} {:<6} {:<14} {:<14} {:<8} {}\n", info.id, info.device,
                coordinates(info.grid), coordinates(info.block),
                info.staticSharedBytes + info.dynamicSharedBytes, printable(demangle(info.kernel)));
}

void printBlocks(Session& session, std::string_view) {
  const std::vector<Dim3> running = session.launch().blocks();
  const std::uint64_t begun = session.run().begunBlocks();
  session.print("  Block\n");
  for (const Dim3& block : running)
    session.print("{} {}\n", block == session.frame().thread.block ? '*' : ' ', coordinates(block));
  const std::uint64_t ended = begun - std::min<std::uint64_t>(begun, running.size());
  session.print("{} running, {} ended, {} still to begin\n", running.size(), ended,
                session.launch().info().grid.volume() - ended - running.size());
}

void printWarps(Session& session, std::string_view) {
  const HeldLaunch& launch = session.launch();
  const ThreadId focus = session.frame().thread;
  session.print("  Warp First thread   Active     Diverged   State           Position\n");
  for (unsigned begin = 0; begin < threadsInBlock(session); begin += kWarpSize) {
    LaneMask active = 0, diverged = 0;
    ThreadId leader{focus.block, begin};
    for (unsigned lane = kWarpSize; lane-- > 0;) {
      const ThreadId thread{focus.block, begin + lane};
      const ThreadState state = launch.state(thread);
      if (state == ThreadState::Diverged || state == ThreadState::WaitsForLanes) {
        diverged |= LaneMask{1} << lane;
      } else if (state != ThreadState::Absent && state != ThreadState::Exited) {
        active |= LaneMask{1} << lane;
        leader = thread;
      }
    }
    session.print("{} {:<4} {:<14} {:#010x} {:#010x} {}\n",
                  leader.warp() == focus.warp() ? '*' : ' ', leader.warp(),
                  coordinates(launch.info().block.coordinatesOf(begin)), active, diverged,
                  statusOf(session, leader));
  }
}

void printLanes(Session& session, std::string_view) {
  session.run();
  printForLanes(session, "State           Position",
                [&](const ThreadId& thread) { return statusOf(session, thread); });
}

void printThreads(Session& session, std::string_view) {
  const Dim3 shape = session.launch().info().block;
  const ThreadId focus = session.frame().thread;
  session.print("  Block          Threads                Count State           Position\n");
  for (const Dim3& block : session.launch().blocks()) {
    forEachStretch(
        0, threadsInBlock(session),
        [&](unsigned index) { return statusOf(session, {block, index}); },
        [&](unsigned first, unsigned last, const std::string& text) {
          const bool hasFocus = block == focus.block && focus.index - first <= last - first;
          session.print("{} {:<14} {:<22} {:<5} {}\n", hasFocus ? '*' : ' ', coordinates(block),
                        range(coordinates(shape.coordinatesOf(first)),
                              coordinates(shape.coordinatesOf(last))),
                        last - first + 1, text);
        });
  }
}

}  // namespace ocelot::debugger
