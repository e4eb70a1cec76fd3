#include "executive/llvm/stepping/follower.h"

#include <fmt/core.h>

#include <set>
#include <tuple>
#include <utility>

#include "executive/emulated/machine/op.h"
#include "executive/llvm/context.h"
#include "executive/llvm/stepping/requests.h"
#include "executive/llvm/stepping/shadow_thread.h"
#include "ocelot/trace/access_events.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/probes.h"
#include "support/files.h"

namespace ocelot::jit::stepping {
namespace {

using emulated::EachLane;
using emulated::firstLane;
using emulated::laneBit;
using ptx::debug::kNone;

// What matters about an instruction.
struct Mark {
  enum class Kind : std::uint8_t { Plain, Return, Exit, Breakpoint, FailedAssertion };

  Kind kind = Kind::Plain;
  std::uint32_t line = kNone;  // Of an Arrival.
  Code arrive = nullptr;
  const ListedInstruction* instruction = nullptr;
};

Mark::Kind kindOf(const ListedInstruction& instruction, bool hasShadow) {
  using enum Mark::Kind;
  if (instruction.opcode == "ret") return hasShadow ? Return : Plain;
  if (instruction.opcode == "exit") return Exit;
  if (instruction.opcode == "brkpt") return Breakpoint;
  const bool asserts =
      instruction.opcode == "call" && instruction.operands[1].name == "__assertfail";
  return asserts ? FailedAssertion : Plain;
}

std::vector<Mark> marksOf(const FunctionListing& listing, const LoadedFunction* shadow) {
  std::vector<Mark> marks;
  for (const ListedInstruction& instruction : listing.instructions) {
    marks.push_back({.kind = kindOf(instruction, shadow != nullptr), .instruction = &instruction});
  }
  if (shadow == nullptr) return marks;
  for (const Arrival& arrival : shadow->plan.arrivals) {
    marks[arrival.instruction].line = arrival.line;
    marks[arrival.instruction].arrive = shadow->siteOf(arrival.instruction).arrive;
  }
  return marks;
}

ThreadId threadOf(Dim3 block, unsigned warp, unsigned lane) {
  return {block, warp * kWarpSize + lane};
}

LaneMask unguardedLanes(const StepEvent& event, const ListedInstruction& instruction) {
  if (!instruction.guard) return event.lanes;
  LaneMask lanes = 0;
  for (const unsigned lane : EachLane{event.lanes}) {
    const auto value = event.launch.readRegister(threadOf(event.block, event.warp, lane), 0,
                                                 instruction.guard->index);
    if ((value != 0U) != instruction.guard->negated) lanes |= laneBit(lane);
  }
  return lanes;
}

// Null if it can be.
const char* whyNotShown(const HeldLaunch& launch, const ThreadId& thread) {
  const Dim3 block = thread.block, grid = launch.info().grid;
  if (block.x >= grid.x || block.y >= grid.y || block.z >= grid.z) return "there is no such block";
  switch (launch.state(thread)) {
    case ThreadState::Absent: return "that block has ended or not begun; see `help cuda only`";
    case ThreadState::Unstarted: return "that thread has not begun; see `help cuda only`";
    case ThreadState::Exited: return "that thread has ended";
    default: return nullptr;
  }
}

// A process that gdb has started may start others, which it does not trace.
bool isTraced() {
  return readFile("/proc/self/status", 1 << 20).find("TracerPid:\t0\n") == std::string::npos;
}

class Follower final : public Generator {
 public:
  explicit Follower(bool takesFaults) : takesFaults_(takesFaults) {}

  Events subscriptions() const override {
    return Events::Functions | Events::Launches | Events::Blocks |
           (takesFaults_ ? Events::Faults : Events::None);
  }
  Events subscriptionsFor(std::string_view kernel) const override {
    return isShadowedKernel(kernel) ? subscriptions() : Events::None;
  }

  void function(const FunctionEvent& event) override {
    // A kernel comes before the functions that it calls. A text stays where it is for that long.
    if (event.function.isKernel) shadows_.clear();
    const auto [entry, isNew] = shadows_.try_emplace(event.ptx.data());
    if (isNew) entry->second = findShadow(event.ptx);
    const LoadedFunction* const shadow = findFunction(entry->second, event.function.name);
    functions_[&event.function] = shadow;
    event.steppers.emplace_back(
        [this, marks = marksOf(event.function, shadow)](const StepEvent& step) {
          this->step(step, marks[step.instruction]);
        });
  }

  void fault(const FaultEvent& event) override {
    if (latest_ == nullptr || &latest_->info() != &event.launch) return;
    if (!reported_.emplace(&event.launch, &event.instruction).second) return;
    trap(*latest_, threadOf(event.block, event.warp, firstLane(event.lanes)),
         fmt::format("a bad access to {:#x}", event.addresses[firstLane(event.lanes)]));
  }

  void blockEnds(const BlockEvent& event) override {
    lines_.erase(keyOf(event.launch, event.block));
  }

  void launchEnds(const LaunchInfo& launch) override {
    std::erase_if(lines_, [&](const auto& entry) { return std::get<0>(entry.first) == &launch; });
    std::erase_if(reported_, [&](const auto& entry) { return entry.first == &launch; });
    if (steppedIn_ == &launch) steppedIn_ = nullptr;
    latest_ = nullptr;
  }

 private:
  using BlockKey = std::tuple<const LaunchInfo*, std::uint32_t, std::uint32_t, std::uint32_t>;
  using WarpLines = std::array<std::uint32_t, kWarpSize>;

  static BlockKey keyOf(const LaunchInfo& launch, Dim3 block) {
    return {&launch, block.x, block.y, block.z};
  }

  void step(const StepEvent& event, const Mark& mark) {
    latest_ = &event.launch;
    if (event.failure) return fail(event);
    // gdb has stopped elsewhere, as by Ctrl-C, and asks for a thread.
    if (requests_.shows != 0 && isTraced()) {
      thread_.become(event.launch, threadOf(event.block, event.warp, firstLane(event.lanes)));
      settle(false, event.launch);
    }
    if (event.instruction == 0) changeLine(event, kNone);
    if (mark.line != kNone) arrive(event, mark);
    if (mark.kind == Mark::Kind::Plain) return;
    const bool ends = mark.kind == Mark::Kind::Return || mark.kind == Mark::Kind::Exit;
    if (ends && steppedLane(event) == 0) return;
    const LaneMask lanes = unguardedLanes(event, *mark.instruction);
    if (ends) {
      if ((lanes & steppedLane(event)) == 0) return;
      settle(mark.kind == Mark::Kind::Return && thread_.leave(), event.launch);
    } else if (lanes != 0) {
      const bool asserts = mark.kind == Mark::Kind::FailedAssertion;
      if (asserts && !reported_.emplace(&event.launch.info(), nullptr).second) return;
      trap(event.launch, threadOf(event.block, event.warp, firstLane(lanes)),
           asserts ? "a failed assertion" : "a breakpoint instruction");
    }
  }

  // Gives the lanes that were on another line.
  LaneMask changeLine(const StepEvent& event, std::uint32_t line) {
    std::vector<WarpLines>& calls = lines_[keyOf(event.launch.info(), event.block)];
    const std::size_t index = std::size_t{event.depth} * kMostWarps + event.warp;
    if (index >= calls.size()) calls.resize(index + 1);
    LaneMask changed = 0;
    for (const unsigned lane : EachLane{event.lanes}) {
      if (std::exchange(calls[index][lane], line) != line) changed |= laneBit(lane);
    }
    return changed;
  }

  // While gdb steps through one thread, the others pass their breakpoints unseen.
  void arrive(const StepEvent& event, const Mark& mark) {
    LaneMask lanes = changeLine(event, mark.line);
    if (const LaneMask stepped = lanes & steppedLane(event)) {
      settle(thread_.arrive(), event.launch);
      lanes &= ~stepped;
    }
    for (const unsigned lane : EachLane{lanes}) {
      if (steppedIn_ != nullptr || !hasBreakpoint(mark.arrive)) return;
      const ThreadId thread = threadOf(event.block, event.warp, lane);
      if (!requests_.mayStop(event.launch.info(), thread)) continue;
      thread_.become(event.launch, thread);
      settle(thread_.arrive(), event.launch);
    }
  }

  // With no text, it was an assertion or a fault, and gdb has stopped there.
  void fail(const StepEvent& event) {
    if (event.failure->empty()) return;
    unsigned culprit = firstLane(event.lanes);
    for (const unsigned lane : EachLane{event.lanes}) {
      const Dim3 thread = event.launch.info().block.coordinatesOf(event.warp * kWarpSize + lane);
      const std::string name = fmt::format("thread ({},{},{})", thread.x, thread.y, thread.z);
      if (event.failure->find(name) != std::string::npos) culprit = lane;
    }
    trap(event.launch, threadOf(event.block, event.warp, culprit), *event.failure);
  }

  void trap(HeldLaunch& launch, const ThreadId& thread, std::string_view why) {
    if (!isTraced()) return;
    printMessage(fmt::format("stopping gdb: {}", why));
    if (steppedIn_ != &launch.info() || thread != thread_.id()) thread_.become(launch, thread);
    settle(thread_.trap(), launch);
  }

  LaneMask steppedLane(const StepEvent& event) const {
    const bool here = steppedIn_ == &event.launch.info() && event.includes(thread_.id());
    return here ? laneBit(thread_.id().lane()) : 0;
  }

  // After each move. The launch stands still for as long as gdb asks for other threads.
  void settle(bool stepping, HeldLaunch& launch) {
    while (requests_.shows != 0) {
      const std::optional<ThreadId> wanted = requests_.take(launch.info(), thread_.id());
      const char* const absence = wanted ? whyNotShown(launch, *wanted) : "there is no such thread";
      if (absence != nullptr) printError(absence);
      thread_.become(launch, absence == nullptr ? *wanted : thread_.id());
      stepping = thread_.trap();
    }
    steppedIn_ = stepping ? &launch.info() : nullptr;
  }

  Requests& requests_ = Requests::ofGdb();
  const bool takesFaults_;
  std::map<const char*, const Shadow*> shadows_;  // By the address of the text.
  FunctionsByListing functions_;
  ShadowThread thread_{functions_};
  const LaunchInfo* steppedIn_ = nullptr;  // Set while gdb steps through `thread_`.
  HeldLaunch* latest_ = nullptr;
  // The line that each lane is on, for each depth of calls and each warp.
  std::map<BlockKey, std::vector<WarpLines>> lines_;
  std::set<std::pair<const LaunchInfo*, const InstructionInfo*>> reported_;
};

}  // namespace

std::shared_ptr<Generator> makeFollower(bool takesFaults) {
  return std::make_shared<Follower>(takesFaults);
}

}  // namespace ocelot::jit::stepping
