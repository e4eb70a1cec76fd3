// How many instructions run, of which kinds, and on how many lanes.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "support/path_pattern.h"
#include "trace/metrics/metric.h"

namespace ocelot::metrics {
namespace {

std::string_view classOfComputation(const ListedInstruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  const bool isDouble = instruction.has("f64");
  const bool isFloat = isDouble || hasAny(instruction, {"f32", "f16", "f16x2", "bf16", "bf16x2"});
  if (isAmong(opcode, {"set", "setp", "selp", "slct", "testp"}))
    return isFloat ? "floatCompare" : "integerCompare";
  if (isAmong(opcode, {"cos", "ex2", "lg2", "rcp", "rsqrt", "sin", "sqrt", "tanh"}))
    return "special";
  if (isAmong(opcode, {"and", "bfe", "bfi", "bfind", "bmsk", "brev", "clz", "cnot", "fns", "lop3",
                       "not", "or", "popc", "prmt", "shf", "shl", "shr", "szext", "xor"})) {
    return "integerLogic";
  }
  if (opcode.starts_with('v') ||
      isAmong(opcode, {"abs", "add",   "addc", "copysign", "div",  "dp2a",  "dp4a", "fma",
                       "mad", "mad24", "madc", "max",      "min",  "mma",   "mul",  "mul24",
                       "neg", "rem",   "sad",  "sub",      "subc", "wgmma", "wmma"})) {
    return isDouble ? "floatDouble" : isFloat ? "floatSingle" : "integerArithmetic";
  }
  return "other";
}

bool accessesMemory(const ListedInstruction& instruction) {
  return isMemoryOpcode(instruction.opcode) ||
         (instruction.opcode == "wmma" && !instruction.has("mma"));
}

std::string_view classOf(const ListedInstruction& instruction) {
  if (accessesMemory(instruction)) {
    const auto isOnChip = [](std::string_view space) {
      return space.starts_with("shared") || space.starts_with("param") || space == "const";
    };
    return !instruction.has("global") && std::ranges::any_of(instruction.modifiers, isOnChip)
               ? "memoryOnChip"
               : "memoryOffChip";
  }
  if (isAmong(instruction.opcode, {"bra", "brkpt", "brx", "call", "exit", "ret", "trap"}))
    return "control";
  if (isAmong(instruction.opcode, {"activemask", "bar", "barrier", "elect", "fence", "match",
                                   "mbarrier", "membar", "redux", "shfl", "vote"})) {
    return "parallelism";
  }
  return classOfComputation(instruction);
}

class InstructionMix final : public Metric {
 public:
  explicit InstructionMix(const Setup& setup) : Metric(setup, Events::Runs) {}

  void run(const RunEvent& event) override {
    countLanes(at(event, {&event.instruction}), event.lanes);
  }

 private:
  static constexpr std::size_t kStatic = 2;

  void write(const LaunchInfo& launch, Totals& totals) override {
    std::map<std::pair<std::string_view, std::string_view>, Counters> mix;
    const auto countersOf = [&](const ListedInstruction& instruction) -> Counters& {
      return mix[{classOf(instruction), instruction.opcode}];
    };
    std::set<const FunctionListing*> functions;
    for (const auto& [site, counters] : totals) {
      functions.insert(&site.instruction->listing());
      for (const ListedInstruction& listed : runAt(*site.instruction))
        countersOf(listed).merge(counters);
    }
    // The last instruction of a listing is implied, not written.
    for (const FunctionListing* function : functions) {
      for (std::size_t i = 0; i + 1 < function->instructions.size(); ++i)
        ++countersOf(function->instructions[i])[kStatic];
    }
    Rows rows;
    for (const auto& [name, sums] : mix) {
      rows.add(launch.id, launch.kernel, name.first, name.second, sums[kStatic], sums[kWarps],
               sums[kThreads]);
    }
    output().append(kInstructions, rows);
  }
};

class InstructionCounter : public Metric {
 public:
  explicit InstructionCounter(const Setup& setup) : Metric(setup, Events::Runs) {}

  void run(const RunEvent& event) final {
    countLanes(at(event), event.lanes, event.instructions.size());
  }
};

class Parallelism final : public InstructionCounter {
 public:
  using InstructionCounter::InstructionCounter;

  void blockEnds(const BlockEvent& event) override {
    Counters& block = at(event);
    block[kBlocks] = 1;
    block.most = block[kWarps];
    Metric::blockEnds(event);
  }

 private:
  static constexpr std::size_t kBlocks = 2;

  void write(const LaunchInfo& launch, Totals& totals) override {
    const Counters& sums = totals[{}];
    writeRow(kParallelism, launch, sums[kBlocks], sums[kWarps], sums[kThreads], sums.most);
  }
};

class KernelTimer final : public InstructionCounter {
 public:
  explicit KernelTimer(const Setup& setup)
      : InstructionCounter(setup), file_(expandPath(setup.settings.timerFile)) {}

  void launchBegins(const LaunchInfo& launch) override {
    const std::lock_guard lock(mutex_);
    starts_[launch.id] = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;

  static std::string textOf(const Dim3& shape) {
    return fmt::format("{}x{}x{}", shape.x, shape.y, shape.z);
  }

  void write(const LaunchInfo& launch, Totals& totals) override {
    const std::lock_guard lock(mutex_);
    const std::chrono::nanoseconds time = Clock::now() - starts_.extract(launch.id).mapped();
    const std::uint64_t instructions = totals[{}][kThreads];
    writeRow(kTimes, launch, launch.device, textOf(launch.grid), textOf(launch.block), instructions,
             time.count());
    if (file_.empty()) return;
    output().appendShared(
        file_,
        fmt::format(R"({{"application": {}, "ISA": "PTX", "device": {}, "kernel": {}, )"
                    R"("sequenceNumberInApplication": {}, "instructions": {}, )"
                    R"("kernelRuntime": {:.9f}}})",
                    jsonString(Output::application()), launch.device, jsonString(launch.kernel),
                    launch.id, instructions, std::chrono::duration<double>(time).count()));
  }

  const std::string file_;
  std::mutex mutex_;
  std::map<std::uint64_t, Clock::time_point> starts_;
};

// Cuts each warp into groups of a trial width, and asks how often a group runs as a whole.
class WarpSynchronous final : public Metric {
 public:
  explicit WarpSynchronous(const Setup& setup) : Metric(setup, Events::Runs) {}

  void run(const RunEvent& event) override {
    const std::uint64_t left = event.launch.block.volume() - std::uint64_t{event.warp} * kWarpSize;
    const std::uint64_t existing = left < kWarpSize ? (1U << left) - 1 : ~0U;
    for (unsigned width = 2; width <= kWarpSize; width *= 2) {
      Counters& counters = at(event, {.instruction = &event.instruction, .variant = width});
      for (unsigned first = 0; first < kWarpSize; first += width) {
        const std::uint64_t group = (((std::uint64_t{1} << width) - 1) << first) & existing;
        if ((event.lanes & group) == 0) continue;
        ++counters[kIssued];
        if ((event.lanes & group) == group) ++counters[kConverged];
      }
    }
  }

 private:
  enum : std::uint8_t { kIssued, kConverged };

  static std::string_view categoryOf(const ListedInstruction& instruction) {
    if (accessesMemory(instruction)) return "memory";
    const std::string_view kind = classOf(instruction);
    return kind == "control" || kind == "parallelism" ? kind : "arithmetic";
  }

  void write(const LaunchInfo& launch, Totals& totals) override {
    std::map<std::pair<unsigned, std::string_view>, Counters> groups;
    for (const auto& [site, counters] : totals) {
      for (const ListedInstruction& listed : runAt(*site.instruction))
        groups[{site.variant, categoryOf(listed)}].merge(counters);
    }
    Rows rows;
    for (const auto& [name, sums] : groups)
      rows.add(launch.id, launch.kernel, name.first, name.second, sums[kIssued], sums[kConverged]);
    output().append(kConvergence, rows);
  }
};

}  // namespace

void addInstructionMetrics(const Setup& setup, Generators& generators) {
  const MetricSettings& settings = setup.settings;
  // First, so that the others' writing is not part of the time.
  if (settings.kernelTimer) generators.push_back(std::make_shared<KernelTimer>(setup));
  if (settings.instruction) generators.push_back(std::make_shared<InstructionMix>(setup));
  if (settings.parallelism) generators.push_back(std::make_shared<Parallelism>(setup));
  if (settings.warpSynchronous) generators.push_back(std::make_shared<WarpSynchronous>(setup));
}

}  // namespace ocelot::metrics
