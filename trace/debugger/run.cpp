#include "trace/debugger/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "ocelot/trace/access_events.h"
#include "support/files.h"
#include "support/text.h"
#include "trace/debugger/formatting.h"
#include "trace/locations/kernel_frames.h"

namespace ocelot::debugger {
namespace {

using Reason = Stop::Reason;

std::string assertionAt(const Moment& now, const ThreadId& thread) {
  const std::vector<ptx::Operand>& arguments =
      now.function.body().instructions[now.event.instruction].operands[2].elements;
  HeldLaunch& launch = now.event.launch;
  try {
    if (!arguments.empty() && arguments[0].kind == ptx::Operand::Kind::Variable) {
      const Address address = launch.addressOf(thread, 0, arguments[0].index).value_or(0);
      const Value text = Value::at(builtinType("char").pointer(), address, &launch, thread);
      return fmt::format("Assertion `{}` failed.\n", printable(readText(text.pointee(), 500), 500));
    }
  } catch (const Error&) {
    // The stack shows which it is.
  }
  return "An assertion failed.\n";
}

// The first of the block's threads that a message names.
std::optional<ThreadId> threadNamedIn(std::string_view text, const LaunchInfo& launch,
                                      const Dim3& block) {
  std::optional<ThreadId> named;
  for (unsigned index = 0; !text.empty() && index < launch.block.volume(); ++index) {
    const std::size_t at = text.find(
        fmt::format("thread {} of block {}", trace::coordinates(launch.block.coordinatesOf(index)),
                    trace::coordinates(block)));
    if (at == text.npos) continue;
    named = {block, index};
    text = text.substr(0, at);
  }
  return named;
}

// The bytes of a bit field, with its neighbours as they are.
Bytes withBitField(const Value& field, Bytes around) {
  const std::uint64_t bits = field.bits();
  for (std::uint32_t bit = 0; bit < std::min(field.home.bitSize, 64U); ++bit) {
    const std::uint32_t at = field.home.bitOffset + bit;
    around[at / 8] = (around[at / 8] & ~(1U << at % 8)) | (bits >> bit & 1) << at % 8;
  }
  return around;
}

}  // namespace

Run::Run(Knowledge& known, HeldLaunch& launch, const MemoryMap& memory, bool stopsAtEntry)
    : known_(known),
      launch_(launch),
      triggers_(known, launch),
      undo_(launch, memory),
      stopsAtEntry_(stopsAtEntry) {}

bool Run::hasEnded(const ThreadId& thread) const {
  const ThreadState state = launch_.state(thread);
  return state == ThreadState::Exited ||
         (state == ThreadState::Absent &&
          begunBlocks_.contains(launch_.info().grid.indexOf(thread.block)));
}

std::optional<Stop> Run::step(const StepEvent& event, Marks& marks) {
  if (restarting_) beginAgain();
  const Moment now{event, marks.function(), ++time_};
  const unsigned marked = marks.at(event.instruction, known_.setup);
  noteStep(now, marked);
  if (phase_ == Phase::Seek) {
    if (time_ < target_->time) return std::nullopt;
    phase_ = Phase::Forward;
    if (!changesFocus_) std::erase_if(edits_, [&](const Edit& edit) { return edit.time > time_; });
    return std::exchange(target_, std::nullopt);
  }
  stops_.clear();
  collect(now, marks, marked);
  if (phase_ == Phase::Forward) return stepForwards(now, marked);
  search();
  return std::nullopt;
}

void Run::beginAgain() {
  restarting_ = entered_ = doomed_ = false;
  time_ = path_ = 0;
  begunBlocks_.clear();
  undo_.restore();
  triggers_.resume(true, true);
}

void Run::noteStep(const Moment& now, unsigned marked) {
  const StepEvent& event = now.event;
  if (time_ == 1 || event.block != firstRunning_.block)
    begunBlocks_.insert(launch_.info().grid.indexOf(event.block));
  firstRunning_ = now.thread(std::countr_zero(event.lanes));
  running_ = event.lanes;
  path_ =
      path_ * 0x100000001b3 + (std::uint64_t{event.lanes} << 32 | event.instruction) + event.warp;
  if (!edits_.empty()) repeatEdits();
  if ((marked & Marks::kSurfaceWrite) != 0) undo_.saveArrays();
  if ((marked & Marks::kEntry) != 0 && phase_ == Phase::Seek) entered_ = true;
  // The call is made only when the launch goes on, but that is soon enough.
  if ((marked & Marks::kIrreversible) != 0)
    obstacle_ = fmt::format("it calls {}", now.function.calleeOf(event.instruction));
}

void Run::repeatEdits() {
  std::erase_if(edits_, [&](const Edit& edit) {
    if (edit.time != time_) return false;
    if (edit.path == path_) {
      apply(edit.value);
    } else {
      known_.output += "The launch has taken another path, so a later assignment is dropped.\n";
    }
    return edit.path != path_;
  });
}

void Run::collect(const Moment& now, Marks& marks, unsigned marked) {
  if (!changesFocus_) {
    triggers_.checkWatchpoints(now, (marked & Marks::kExit) != 0, stops_);
    if ((marked & Marks::kBreakpoint) != 0)
      triggers_.checkBreakpoints(now, marks, thread_, goal_ && !threadLeft_, stops_);
  }
  if (marked != 0) collectEvents(now, marked);
  if (!goal_ || !now.event.includes(thread_)) return;
  if (std::optional<Stop> stop = goal_(now)) {
    stop->time = time_;
    stop->thread = thread_;
    stops_.push_back(std::move(*stop));
  }
}

void Run::collectEvents(const Moment& now, unsigned marked) {
  if ((marked & Marks::kEntry) != 0 && !std::exchange(entered_, true)) {
    Setup& setup = known_.setup;
    Stop stop{Reason::Entry, time_, firstRunning_, 0};
    if (phase_ == Phase::Forward) {
      if (std::exchange(setup.stopsAtFirstKernel, false) || setup.stopsAtEveryKernel ||
          stopsAtEntry_)
        stops_.push_back(stop);
    } else if (!goal_) {
      stop.text = "\nNo more reverse-execution history: this is the start of the launch.\n";
      target_ = stop;
    }
  }
  if ((marked & (Marks::kBrkpt | Marks::kAssert)) == 0 || phase_ != Phase::Forward || doomed_)
    return;
  const LaneMask lanes = now.lanesThatRun();
  if (lanes == 0) return;
  const ThreadId thread = now.thread(std::countr_zero(lanes));
  doomed_ = (marked & Marks::kAssert) != 0;
  stops_.insert(stops_.begin(),
                {Reason::Fault, time_, thread, kInnermost,
                 '\n' + (doomed_ ? assertionAt(now, thread) : "The kernel runs `brkpt`.\n")});
}

std::optional<Stop> Run::stepForwards(const Moment& now, unsigned marked) {
  if (stops_.empty() && threadLeft_) return stopHere(Reason::Step, "");
  if (!stops_.empty()) {
    Stop stop = std::move(stops_.front());
    for (const Stop& other : std::span(stops_).subspan(1)) {
      stop.text += other.text;
      stop.breakpoints.insert(stop.breakpoints.end(), other.breakpoints.begin(),
                              other.breakpoints.end());
      if (other.returned) stop.returned = other.returned;
    }
    return stop;
  }
  if (!goal_ || (marked & Marks::kExit) == 0 || !now.event.includes(thread_) ||
      (now.lanesThatRun() >> thread_.lane() & 1) == 0) {
    return std::nullopt;
  }
  if (!changesFocus_) {
    known_.output += "[The thread in focus has exited]\n";
    threadLeft_ = true;
  } else if (canGoBack()) {
    restartFor(Phase::Seek);
  } else {
    return Stop{Reason::Focus, time_, thread_, kInnermost,
                "That thread ends without coming there.\n"};
  }
  return std::nullopt;
}

void Run::search() {
  for (Stop& stop : stops_) {
    const bool isFirst = !target_ || target_->reason == Reason::Entry || target_->time == origin_;
    if (stop.time < origin_ && (isFirst || stop.time > target_->time)) target_ = std::move(stop);
  }
  if (time_ < origin_) return;
  if (path_ != originPath_) {
    known_.output +=
        "Warning: the launch did not repeat itself. It may read a clock, or memory that the host "
        "changes.\n";
  }
  if (!target_) target_ = stopHere(Reason::Step, "\nNo more reverse-execution history.\n");
  restartFor(Phase::Seek);
}

std::optional<Stop> Run::fail(std::string_view why) {
  if (std::exchange(phase_, Phase::Forward) != Phase::Forward) {
    known_.output += "Warning: the launch did not repeat itself.\n";
  } else if (doomed_) {
    return std::nullopt;
  }
  const std::string text =
      why.empty() ? "the launch has failed, and cannot go on" : printable(why, 2000);
  return stopHere(Reason::Fault, fmt::format("\nStopped: {}\n", text), why);
}

void Run::access(const AccessEvent& event) {
  if (event.space == MemorySpace::Global && event.kind != AccessKind::Read) {
    if (event.pattern != AccessPattern::Scattered) undo_.save(event.begin, event.end);
    for (unsigned lane = 0; lane < kWarpSize && event.pattern == AccessPattern::Scattered; ++lane) {
      if ((event.lanes >> lane & 1) != 0)
        undo_.save(event.addresses[lane], event.addresses[lane] + event.bytes);
    }
  }
  if (phase_ != Phase::Seek && !changesFocus_) triggers_.access(event, time_);
}

Stop Run::stopHere(Reason reason, std::string text, std::string_view naming) const {
  Stop stop{reason, time_, firstRunning_, kInnermost, std::move(text)};
  const auto isRunning = [&](const ThreadId& thread) {
    return thread.block == firstRunning_.block && thread.warp() == firstRunning_.warp() &&
           (running_ >> thread.lane() & 1) != 0;
  };
  if (isRunning(thread_)) stop.thread = thread_;
  const auto named = threadNamedIn(naming, launch_.info(), firstRunning_.block);
  if (named && !launch_.stack(*named).empty()) stop.thread = *named;
  return stop;
}

bool Run::goBackToCause(const Finding& finding, const Stop& stop) {
  if (!canGoBack() || finding.locations.empty() || finding.locations[0].line <= 0) return false;
  const auto isCause = [cause = finding.locations[0]](const Place& place) {
    return place.line == cause.line && baseName(place.file->path) == baseName(cause.file);
  };
  if (std::ranges::any_of(framesOf(launch_, known_.listings, stop.thread), isCause, &Frame::place))
    return false;
  const ThreadId thread =
      threadNamedIn(joined(finding.notes), launch_.info(), stop.thread.block).value_or(stop.thread);
  goBackwards(thread, [=](const Moment& now) {
    return std::ranges::any_of(now.places(), isCause) ? std::optional(stop) : std::nullopt;
  });
  target_ = stop;
  // Breakpoints on the way do not count.
  changesFocus_ = true;
  return true;
}

void Run::steer(const ThreadId& thread, Goal goal, bool changesFocus) {
  thread_ = thread;
  goal_ = std::move(goal);
  changesFocus_ = changesFocus;
  threadLeft_ = false;
  phase_ = Phase::Forward;
  target_.reset();
  origin_ = time_;
  originPath_ = path_;
  triggers_.resume(false, false);
}

void Run::goForwards(const ThreadId& thread, Goal goal) { steer(thread, std::move(goal), false); }

void Run::goBackwards(const ThreadId& thread, Goal goal) {
  requireReversible();
  steer(thread, std::move(goal), false);
  if (goal_) {
    target_ =
        Stop{Reason::Step, time_, thread, kInnermost,
             "\nNo more reverse-execution history: the thread has run nothing before this.\n"};
  }
  restartFor(Phase::Search);
}

void Run::goToThread(const ThreadId& thread, const Frame& where) {
  const bool hasPassed = hasEnded(thread);
  if (hasPassed) requireReversible();
  const bool isThere =
      !launch_.stack(thread).empty() && launch_.state(thread) != ThreadState::Unstarted;
  steer(thread, reachInstruction(where), true);
  target_ = Stop{Reason::Focus, time_, isThere ? thread : where.thread,
                 isThere ? kInnermost : where.level,
                 isThere ? "" : "That thread never comes here, so the focus stays.\n"};
  if (hasPassed) restartFor(Phase::Search);
}

void Run::restartFor(Phase phase) {
  phase_ = phase;
  restarting_ = true;
  launch_.restart();
}

void Run::requireReversible() const {
  if (!obstacle_.empty()) throw Error(fmt::format("This launch cannot go back: {}.", obstacle_));
  if (!undo_.isComplete()) {
    throw Error(fmt::format("This launch cannot go back: it has written more than {} GB.",
                            UndoLog::kMostBytes >> 30));
  }
}

void Run::store(const Value& value) {
  apply(value);
  edits_.push_back({time_, path_, value});
}

void Run::apply(const Value& value) {
  const Home& home = value.home;
  Bytes bytes = value.read();
  const std::size_t size =
      home.bitSize != 0 ? (home.bitOffset + home.bitSize + 7) / 8 : bytes.size();
  if (home.kind == Home::Kind::Register) {
    std::uint64_t bits = launch_.readRegister(home.thread, home.call, home.index).value_or(0);
    if (home.address + size > sizeof bits) throw Error("The value does not fit in its register.");
    auto* const place = reinterpret_cast<std::uint8_t*>(&bits) + home.address;
    if (home.bitSize != 0) bytes = withBitField(value, {place, place + size});
    std::ranges::copy(bytes, place);
    // A narrow integer is kept extended.
    if (home.address == 0 && home.bitSize == 0 && value.type.isInteger()) bits = value.bits();
    launch_.writeRegister(home.thread, home.call, home.index, bits);
    return;
  }
  if (home.bitSize != 0) {
    const Type span = integerType(1, false).array(size);
    bytes = withBitField(value, Value::at(span, home.address, &launch_, home.thread).read());
  }
  const MemorySpace space = launch_.spaceOf(home.address);
  if (space == MemorySpace::Parameter)
    throw Error("A kernel's parameters cannot be changed there.");
  if (space == MemorySpace::Global || space == MemorySpace::Constant)
    undo_.save(home.address, home.address + size);
  if (!launch_.write(home.thread, home.address, std::as_bytes(std::span(bytes))))
    throw Error(fmt::format("Cannot access memory at address {:#x}", home.address));
}

}  // namespace ocelot::debugger
