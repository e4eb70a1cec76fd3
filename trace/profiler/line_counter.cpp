// Counts, for each source line, what would be the same on a GPU.
#include <algorithm>
#include <charconv>
#include <tuple>

#include "ocelot/trace/access_events.h"
#include "trace/locations/kernel_frames.h"
#include "trace/locations/library_code.h"
#include "trace/metrics/access_costs.h"
#include "trace/metrics/metric.h"
#include "trace/profiler/log.h"
#include "trace/profiler/profiler.h"

namespace ocelot::profiler {
namespace {

using metrics::Counters;
using metrics::hasAny;
using metrics::isAmong;

// m * n * k, if the modifier is a shape such as "m16n8k16".
std::uint64_t volumeOf(std::string_view shape) {
  std::uint64_t volume = 1;
  for (const char letter : {'m', 'n', 'k'}) {
    if (!shape.starts_with(letter)) return 0;
    unsigned side = 0;
    shape = {std::from_chars(shape.begin() + 1, shape.end(), side).ptr, shape.end()};
    volume *= side;
  }
  return volume;
}

// For each thread.
std::uint64_t flopsOf(const ListedInstruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  const unsigned elements = hasAny(instruction, {"f16x2", "bf16x2"})             ? 2
                            : hasAny(instruction, {"f16", "bf16", "f32", "f64"}) ? 1
                                                                                 : 0;
  if (isAmong(opcode, {"fma", "mad"})) return 2 * std::uint64_t{elements};
  if (isAmong(opcode, {"add", "sub", "mul", "div", "rcp", "sqrt", "rsqrt", "sin", "cos", "ex2",
                       "lg2", "tanh"})) {
    return elements;
  }
  if (elements == 0 || !(opcode == "mma" || hasAny(instruction, {"mma", "mma_async"}))) return 0;
  std::uint64_t volume = 0;
  for (const std::string_view modifier : instruction.modifiers) volume += volumeOf(modifier);
  const bool isForQuadPairs = instruction.has("m8n8k4") && !instruction.has("f64");
  return 2 * volume / (opcode == "wgmma" ? 128 : isForQuadPairs ? 8 : kWarpSize);
}

// What the compiler has added has no line, and goes with the code before it, or else after it.
const InstructionInfo& nearestWithLine(const InstructionInfo& instruction) {
  const auto hasLine = [](const ListedInstruction& listed) {
    const std::vector<SourceLocation> chain = listed.info->sourceChain();
    return !chain.empty() && chain.front().line > 0;
  };
  const std::vector<ListedInstruction>& all = instruction.listing().instructions;
  constexpr std::ptrdiff_t kFarthest = 64;
  const std::ptrdiff_t own = instruction.index();
  for (const std::ptrdiff_t direction : {-1, 1}) {
    for (std::ptrdiff_t i = own; i >= 0 && i < std::ssize(all) && std::abs(i - own) < kFarthest;
         i += direction) {
      if (hasLine(all[i])) return *all[i].info;
    }
  }
  return instruction;
}

class LineCounter final : public metrics::Metric {
 public:
  explicit LineCounter(std::shared_ptr<GeneratorServices> services)
      : Metric({.services = std::move(services)},
               Events::Functions | Events::Runs | Events::Branches | Events::GlobalAccesses |
                   Events::SharedAccesses | Events::LocalAccesses) {}

  // Its instructions may lie where those of an unloaded module did.
  void function(const FunctionEvent&) override {
    const std::lock_guard lock(mutex_);
    known_.clear();
    ++generation_;
  }

  void run(const RunEvent& event) override { count(event, kRun); }

  void branch(const BranchEvent& event) override {
    count(event, kBranch)[kCost] += metrics::diverges(event) ? 1 : 0;
  }

  void access(const AccessEvent& event) override {
    const bool isAtomic =
        event.kind == AccessKind::Atomic && event.semantics.operation != AtomicOperation::Mbarrier;
    const std::uint64_t lanes = std::popcount(event.lanes);
    if (isAtomic) count(event, kAtomic)[kCost] += lanes - metrics::differentAddresses(event);
    Counters& site = count(event, kAccess + static_cast<unsigned>(event.space));
    site[kBytes] += lanes * event.bytes;
    if (metrics::isBulk(event)) {
      --site[kWarps];  // No warp's request.
    } else if (event.space == MemorySpace::Shared) {
      site[kCost] += metrics::bankConflictsOf(event);
    } else if (event.space == MemorySpace::Global) {
      site[kCost] += metrics::piecesOf(event, metrics::kSectorBytes);
      site[kIdeal] += metrics::idealSectorsOf(event);
    }
  }

 private:
  enum Variant : std::uint8_t { kRun, kBranch, kAtomic, kAccess };  // Plus the MemorySpace.
  // The cost is in divergent branches, collisions, sectors or bank conflicts.
  enum : std::uint8_t { kCost = 2, kIdeal, kBytes };

  // With -G the toolkit's functions are not inlined, and may call others. The site keeps the first
  // call on the way out that is the user's.
  static const InstructionInfo* callerOf(const WarpEvent& event, unsigned generation) {
    thread_local std::array<std::tuple<const InstructionInfo*, unsigned, bool>, 256> recent;
    for (const CallSite* call = event.caller; call != nullptr; call = call->caller) {
      const InstructionInfo* const instruction = call->instruction;
      auto& [known, since, isUsers] = recent[instruction->index() % recent.size()];
      if (known != instruction || since != generation) {
        const std::vector<SourceLocation> chain = nearestWithLine(*instruction).sourceChain();
        known = instruction;
        since = generation;
        isUsers = !chain.empty() && !trace::isLibraryFile(chain.back().file);
      }
      if (isUsers) return instruction;
    }
    return nullptr;
  }

  Counters& count(const WarpEvent& event, unsigned variant) {
    Counters& site = at(event, {&event.instruction, callerOf(event, generation_), variant});
    countLanes(site, event.lanes);
    return site;
  }

  void write(const LaunchInfo& launch, Totals& totals) override {
    const std::lock_guard lock(mutex_);
    Kernel& kernel = kernels_[std::string(launch.kernel)];
    if (kernel.name == 0) kernel.name = log_.text(launch.kernel);
    for (const auto& [site, sums] : totals) {
      if (site.variant != kRun) {
        add(site.variant, sums, countsAt(kernel, *site.instruction, site.previous));
        continue;
      }
      for (const ListedInstruction& listed : metrics::runAt(*site.instruction)) {
        LineCounts& counts = countsAt(kernel, *listed.info, site.previous);
        counts[kWarpInstructions] += sums[kWarps];
        counts[kThreadInstructions] += sums[kThreads];
        const std::uint64_t flops = flopsOf(listed) * sums[kThreads];
        counts[kFlops] += flops;
        counts[kDoubleFlops] += listed.has("f64") ? flops : 0;
      }
    }
  }

  static void add(unsigned variant, const Counters& sums, LineCounts& counts) {
    switch (variant) {
      case kBranch:
        counts[kBranches] += sums[kWarps];
        counts[kDivergentBranches] += sums[kCost];
        break;
      case kAtomic:
        counts[kAtomics] += sums[kThreads];
        counts[kAtomicCollisions] += sums[kCost];
        break;
      case kAccess + static_cast<unsigned>(MemorySpace::Global):
        counts[kGlobalRequests] += sums[kWarps];
        counts[kSectors] += sums[kCost];
        counts[kIdealSectors] += sums[kIdeal];
        counts[kGlobalBytes] += sums[kBytes];
        break;
      case kAccess + static_cast<unsigned>(MemorySpace::Shared):
        counts[kSharedRequests] += sums[kWarps];
        counts[kBankConflicts] += sums[kCost];
        counts[kSharedBytes] += sums[kBytes];
        break;
      default: counts[kLocalRequests] += sums[kWarps]; counts[kLocalBytes] += sums[kBytes];
    }
  }

  struct Kernel {
    TextId name = 0;
    std::map<std::pair<std::string, int>, Line*> lines;
  };

  LineCounts& countsAt(Kernel& kernel, const InstructionInfo& instruction,
                       const InstructionInfo* caller) {
    Line*& line = known_[{kernel.name, &instruction, caller}];
    if (line == nullptr) line = findLine(kernel, instruction, caller);
    return line->counts;
  }

  Line* findLine(Kernel& kernel, const InstructionInfo& instruction,
                 const InstructionInfo* caller) {
    std::vector stack{&nearestWithLine(instruction)};
    if (caller != nullptr) stack.push_back(&nearestWithLine(*caller));
    SourceLocation place = trace::kernelFrames(stack, "").front();
    const bool hasLine = place.line > 0;
    if (!hasLine) {
      place = {std::string(instruction.function()), static_cast<int>(instruction.index()) + 1};
    }
    Line*& line = kernel.lines[{place.file, place.line}];
    if (line != nullptr) return line;
    line = log_.add(Line{.kernel = kernel.name,
                         .file = log_.text(place.file),
                         .text = hasLine ? 0 : log_.text(instruction.text()),
                         .number = static_cast<std::uint32_t>(place.line)});
    return line != nullptr ? line : line = &unlogged_;
  }

  std::atomic<unsigned> generation_ = 0;  // Of what is known about instructions.
  std::mutex mutex_;
  LogWriter log_;
  std::map<std::string, Kernel> kernels_;
  std::map<std::tuple<TextId, const InstructionInfo*, const InstructionInfo*>, Line*> known_;
  Line unlogged_{};  // For when the log is full.
};

}  // namespace

std::shared_ptr<Generator> makeLineCounter(std::shared_ptr<GeneratorServices> services) {
  return std::make_shared<LineCounter>(std::move(services));
}

}  // namespace ocelot::profiler
