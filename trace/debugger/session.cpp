#include "trace/debugger/session.h"

#include <algorithm>
#include <utility>

#include "ptx/printer.h"
#include "support/text.h"
#include "trace/debugger/commands.h"
#include "trace/locations/kernel_frames.h"

namespace ocelot::debugger {
namespace {

using Reason = Stop::Reason;

constexpr int kThreadsPerBlock = 1024;

const char* protocolName(Reason reason) {
  switch (reason) {
    case Reason::Entry: return "entry";
    case Reason::Breakpoint: return "breakpoint";
    case Reason::Watchpoint: return "data breakpoint";
    case Reason::Fault: return "exception";
    case Reason::Interrupt: return "pause";
    default: return "step";
  }
}

bool isSameCall(const Frame& a, const Frame& b) {
  return a.thread == b.thread && a.activation() == b.activation();
}

}  // namespace

Reply Session::answer(const Message& request) {
  Reply reply = attempt(request);
  reply.output = std::exchange(output, {});
  return reply;
}

Reply Session::attempt(const Message& request) {
  reply_ = {};
  try {
    if (request.at(0) == "query") {
      reply_.fields = answerQuery(*this, std::span(request).subspan(1));
    } else if (collecting_ != 0) {
      collect(trimmed(request.at(1)));
    } else {
      execute(trimmed(request.at(1)));
    }
  } catch (const std::exception& error) {
    reply_ = {.error = error.what()};
  }
  return std::move(reply_);
}

void Session::execute(std::string_view line) {
  if (line.starts_with('#')) return;
  const std::string text = line.empty() ? setup.repeated : std::string(line);
  setup.repeated.clear();
  if (text.empty()) return;
  std::string_view arguments = text;
  const Command& command = takeCommand(arguments);
  if (command.repetition == Repetition::Whole) setup.repeated = text;
  if (command.repetition == Repetition::Bare) setup.repeated = command.name();
  command.run(*this, arguments);
}

void Session::collectFor(int breakpoint) {
  collecting_ = breakpoint;
  setup.find(breakpoint)->commands.clear();
  ask(Action::Collect);
}

void Session::collect(std::string_view line) {
  Breakpoint* const breakpoint = setup.find(collecting_);
  if (line == "end" || breakpoint == nullptr) {
    collecting_ = 0;
    return;
  }
  if (!line.empty()) breakpoint->commands += fmt::format("{}\n", line);
  ask(Action::Collect);
}

void Session::ignoreLatestBreakpoint(std::uint32_t times) {
  Breakpoint* const breakpoint = setup.find(latestBreakpoint_);
  if (breakpoint == nullptr || !isInKernel()) throw Error("Not stopped at any breakpoint.");
  breakpoint->ignored = times;
}

void Session::ask(Action action, std::string_view argument) {
  reply_.action = action;
  reply_.argument = argument;
}

void Session::repeat(std::string_view command, std::uint32_t times) {
  if (times == 0) return;
  repeatedCommand_ = command;
  repeats_ = times;
}

std::optional<StopNotice> Session::stopIn(Run& run, const Stop& stop) {
  run_ = &run;
  setFocus(stop.thread, stop.level,
           stop.reason != Reason::Breakpoint && stop.reason != Reason::Instruction &&
               stop.reason != Reason::Step);
  if (previousLaunch_ != launch().info().id) previous_.reset();
  latestBreakpoint_ = stop.breakpoints.empty() ? 0 : stop.breakpoints[0];
  queueCommands(stop);
  if (!queued_.empty() && queued_.front() == "silent") {
    queued_.pop_front();
  } else {
    printStop(stop, previous_);
  }
  for (const int number : stop.breakpoints) {
    if (const Breakpoint* hit = setup.find(number); hit && hit->temporary) setup.erase(number);
  }

  const std::string repeated = setup.repeated;
  Reply reply;
  for (; !queued_.empty() && reply.action == Action::Stay && reply.error.empty();
       queued_.pop_front()) {
    reply = attempt({"command", queued_.front()});
    // The other actions are the front end's, which does not hear of these commands.
    if (reply.action != Action::Stay && reply.action != Action::Resume)
      reply.error = fmt::format("A breakpoint cannot run \"{}\".", printable(queued_.front()));
  }
  setup.repeated = repeated;
  collecting_ = 0;
  if (reply.action == Action::Resume) return std::nullopt;
  if (!reply.error.empty()) print("{}\n", reply.error);
  return StopNotice{protocolName(stop.reason), std::string(trimmed(stop.text)),
                    std::exchange(output, {}), idOf(frame().thread), latestBreakpoint_};
}

void Session::queueCommands(const Stop& stop) {
  queued_.clear();
  for (const int number : stop.breakpoints) {
    // An editor may have deleted it while the launch was going back to it.
    if (const Breakpoint* const hit = setup.find(number))
      std::ranges::move(splitLines(hit->commands), std::back_inserter(queued_));
  }
  const bool stepped = stop.reason == Reason::Step || stop.reason == Reason::Instruction;
  if (!stepped || !stop.text.empty() || !previous_ || previous_->thread != stop.thread)
    repeats_ = 0;
  if (repeats_ > 0)
    queued_.push_back(fmt::format("{} {}", repeatedCommand_, std::exchange(repeats_, 0)));
}

void Session::printStop(const Stop& stop, const std::optional<Frame>& before) {
  output += stop.text;
  if (!before || before->thread != frame().thread) printFocus("Switching focus to");
  const bool stepped = stop.reason == Reason::Step || stop.reason == Reason::Instruction;
  const Breakpoint* const hit = setup.find(latestBreakpoint_);
  if (stop.reason == Reason::Breakpoint && hit != nullptr) print("\n{}, ", hit->title());
  if (!stepped || !before || !isSameCall(*before, frame())) print("{}\n", describeFrame(frame()));
  printSourceLine(frame());
  if (stop.reason == Reason::Instruction || frame().place().line == 0)
    printInstruction(frame(), frame().instruction);
  if (stop.returned)
    print("Value returned is ${} = {}\n", remember(*stop.returned), show(*stop.returned));
  for (const Display& display : setup.displays) printDisplay(display);
}

StopNotice Session::stopInHost(const std::string& text, std::vector<SourceLocation> stack) {
  hostStack_ = std::move(stack);
  print("{}[Stopped in host code, where only `backtrace` and breakpoints work]\n", text);
  return {"exception", std::string(trimmed(text)), std::exchange(output, {})};
}

void Session::leave() {
  if (isInKernel()) {
    previous_ = frame();
    previousLaunch_ = launch().info().id;
  }
  run_ = nullptr;
  hostStack_.clear();
  frames_.clear();
  selected_ = 0;
}

Run& Session::run() const {
  if (run_ == nullptr) throw Error("No kernel is stopped.");
  return *run_;
}

const std::vector<Frame>& Session::frames() const {
  if (frames_.empty()) throw Error("No stack.");
  return frames_;
}

void Session::select(std::size_t index) {
  if (index >= frames().size()) throw Error(fmt::format("No frame at level {}.", index));
  selected_ = index;
  listed = {};
}

std::vector<Frame> Session::framesOf(const ThreadId& thread) const {
  if (!frames_.empty() && thread == frames_[0].thread) return frames_;
  return debugger::framesOf(launch(), listings, thread);
}

// The thread of a stop may have exited by then.
void Session::setFocus(const ThreadId& thread, unsigned level, bool selectsUserCode) {
  frames_ = debugger::framesOf(launch(), listings, thread, level);
  for (const Dim3& block : frames_.empty() ? launch().blocks() : std::vector<Dim3>()) {
    for (unsigned index = 0; frames_.empty() && index < launch().info().block.volume(); ++index)
      frames_ = debugger::framesOf(launch(), listings, {block, index});
  }
  const auto own = std::ranges::find_if(
      frames_, [](const Frame& each) { return !each.place().file->isLibrary; });
  select(selectsUserCode && own != frames_.end() ? own - frames_.begin() : 0);
}

void Session::focusOn(const ThreadId& thread) {
  if (thread != frame().thread) setFocus(thread, kInnermost, true);
}

bool Session::enterInlinedCall() {
  const Frame from = frame();
  if (selected_ != 0 || launch().state(from.thread) != ThreadState::Running) return false;
  const auto level = userLevel(from.function->placesOf(from.instruction), from.level + 1);
  if (level) setFocus(from.thread, *level, false);
  return level.has_value();
}

int Session::idOf(const ThreadId& thread) const {
  const std::vector<Dim3> blocks = launch().blocks();
  const auto place = static_cast<int>(std::ranges::find(blocks, thread.block) - blocks.begin());
  return place * kThreadsPerBlock + static_cast<int>(thread.index) + 1;
}

ThreadId Session::threadWith(int id) const {
  const std::vector<Dim3> blocks = launch().blocks();
  const auto number = static_cast<unsigned>(id) - 1;
  if (number / kThreadsPerBlock < blocks.size()) {
    const ThreadId thread{blocks[number / kThreadsPerBlock], number % kThreadsPerBlock};
    if (!launch().stack(thread).empty()) return thread;
  }
  throw Error(fmt::format("There is no thread {}.", id));
}

Surroundings Session::surroundings(const Frame* in) {
  return {in, memos, [this](const Value& value) { run().store(value); }};
}

Value Session::evaluate(std::string_view text) { return Expression(text).evaluate(surroundings()); }

std::string Session::show(const Value& value, Format format) const {
  format.mostElements = setup.mostElements;
  return formatted(value, format);
}

std::size_t Session::remember(const Value& value) {
  memos.history.push_back(frozen(value));
  return memos.history.size();
}

std::string Session::pathOf(const SourceFile& file) const {
  return Sources::find(file.path, setup.directories);
}

std::string Session::nameOf(const Frame& in) const {
  const std::string name = shortName(in.place().function);
  if (in.depth != 0 || in.level != 0) return name;
  const LaunchInfo& info = in.launch->info();
  return fmt::format("{}<<<{},{}>>>", name, trace::coordinates(info.grid),
                     trace::coordinates(info.block));
}

std::string Session::describeFrame(const Frame& in) const {
  std::vector<std::string> arguments;
  for (const NamedValue& argument : in.variables(true))
    arguments.push_back(argument.name + '=' + brief(argument.value));
  const std::string place = describe(in.place());
  return fmt::format("{} ({}){}{}", nameOf(in), joined(arguments), place.empty() ? "" : " at ",
                     place);
}

void Session::printFocus(std::string_view lead) {
  const ThreadId thread = frame().thread;
  print("[{} CUDA kernel {}, {}, warp {}, lane {}]\n", lead, launch().info().id,
        describe(thread, launch().info()), thread.warp(), thread.lane());
}

void Session::printSourceLine(const Frame& in) {
  const Place& place = in.place();
  if (place.line == 0) return;
  try {
    print("{}\t{}\n", place.line, sources.linesOf(pathOf(*place.file)).at(place.line - 1));
  } catch (const std::exception&) {
    print("{}\tin {}\n", place.line, printable(place.file->path));
  }
}

void Session::printInstruction(const Frame& in, std::uint32_t index) {
  const ptx::Body& body = in.function->body();
  print("{} {}:\t{}\n", index == in.instruction ? "=>" : "  ", index,
        ptx::print(body.instructions[index], body));
}

// As in gdb, one that means nothing here is left out.
void Session::printDisplay(const Display& display) {
  try {
    std::string_view text = display.text;
    const Format format = Format::take(text);
    if (format.letter == 'i') return printInstruction(frame(), frame().instruction);
    print("{}: {} = {}\n", display.number, display.text, show(evaluate(text), format));
  } catch (const Error&) {
  }
}

}  // namespace ocelot::debugger
