// Where threads go: branches, basic blocks, and the paths between them.
#include <fmt/core.h>

#include <algorithm>

#include "ocelot/trace/probes.h"
#include "support/diagnostics.h"
#include "support/files.h"
#include "support/text.h"
#include "trace/metrics/metric.h"

namespace ocelot::metrics {
namespace {

class Branches final : public Metric {
 public:
  explicit Branches(const Setup& setup) : Metric(setup, Events::Runs | Events::Branches) {}

  void run(const RunEvent& event) override {
    countLanes(at(event), event.lanes, event.instructions.size());
  }

  void branch(const BranchEvent& event) override {
    Counters& site = at(event, {&event.instruction});
    countLanes(site, event.lanes);
    site[kTaken] += std::popcount(event.taken & event.lanes);
    if (diverges(event)) ++site[kDivergent];
  }

 private:
  enum : std::uint8_t { kTaken = 2, kDivergent };

  void write(const LaunchInfo& launch, Totals& totals) override {
    Counters all;
    Rows rows;
    for (const auto& [site, sums] : totals) {
      if (site.instruction == nullptr) continue;
      const InstructionInfo& branch = *site.instruction;
      all.merge(sums);
      rows.add(launch.id, launch.kernel, branch.function(), branch.index(), sourceOf(branch),
               sums[kWarps], sums[kDivergent], sums[kThreads], sums[kTaken]);
    }
    const Counters& instructions = totals[{}];
    writeRow(kBranches, launch, all[kWarps], all[kDivergent], instructions[kWarps],
             instructions[kThreads]);
    output().append(kBranchSites, rows);
  }
};

void markTargets(const ListedOperand& operand, std::vector<bool>& starts) {
  if (operand.kind == ListedOperand::Kind::Label) starts[operand.index] = true;
  for (const ListedOperand& element : operand.elements) markTargets(element, starts);
}

// Calls `visit(first, count)` for each basic block: it starts at the entry, at the target of a
// branch, or after an instruction that may leave.
template <class Visit>
void forEachBasicBlock(const FunctionListing& function, Visit visit) {
  constexpr std::string_view kLeaving[] = {"bra", "brx", "exit", "ret", "trap"};
  const auto count = static_cast<std::uint32_t>(function.instructions.size());
  std::vector<bool> starts(count + 1);
  for (std::uint32_t i = 0; i < count; ++i) {
    const ListedInstruction& instruction = function.instructions[i];
    if (std::ranges::count(kLeaving, instruction.opcode) == 0) continue;
    starts[i + 1] = true;
    for (const ListedOperand& operand : instruction.operands) markTargets(operand, starts);
  }
  for (std::uint32_t first = 0, end = 1; end <= count; ++end) {
    if (!starts[end]) continue;
    visit(first, end - first);
    first = end;
  }
}

class BasicBlockMetric : public Metric {
 public:
  explicit BasicBlockMetric(const Setup& setup) : Metric(setup, Events::Functions) {}

  void function(const FunctionEvent& event) final {
    forEachBasicBlock(event.function, [&](std::uint32_t first, std::uint32_t length) {
      event.probes.push_back({first, [this, length](const ProbeEvent& at) { enter(at, length); }});
    });
  }

 protected:
  virtual void enter(const WarpEvent& event, std::uint32_t length) = 0;
};

class BasicBlockCount final : public BasicBlockMetric {
 public:
  using BasicBlockMetric::BasicBlockMetric;

  void blockBegins(const BlockEvent& event) override {
    Metric::blockBegins(event);
    visits_[event.slot].clear();
  }

  void blockEnds(const BlockEvent& event) override {
    Metric::blockEnds(event);
    if (settings().totalsOnly) return;
    Rows rows;
    for (const auto& [site, visits] : visits_[event.slot]) {
      for (std::size_t thread = 0; thread < visits.size(); ++thread) {
        if (visits[thread] == 0) continue;
        rows.add(event.launch.id, event.launch.kernel, linearBlock(event), thread,
                 site.instruction->function(), site.instruction->index(), visits[thread]);
      }
    }
    output().append(kThreadVisits, rows);
  }

 private:
  void enter(const WarpEvent& event, std::uint32_t length) override {
    Counters& counters = at(event, {&event.instruction});
    countLanes(counters, event.lanes);
    counters.most = length;
    if (settings().totalsOnly) return;
    std::vector<std::uint64_t>& visits = visits_[event.slot][{&event.instruction}];
    visits.resize(event.launch.block.volume());
    forEachThread(event, [&](unsigned, unsigned thread) { ++visits[thread]; });
  }

  void write(const LaunchInfo& launch, Totals& totals) override {
    Rows rows;
    for (const auto& [site, sums] : totals) {
      const InstructionInfo& first = *site.instruction;
      rows.add(launch.id, launch.kernel, first.function(), first.index(), sourceOf(first),
               sums.most, sums[kWarps], sums[kThreads]);
    }
    output().append(kBasicBlocks, rows);
  }

  PerBlock<std::map<Site, std::vector<std::uint64_t>, InProgramOrder>> visits_;
};

// How many threads go from each basic block to each other.
class HotPaths final : public BasicBlockMetric {
 public:
  using BasicBlockMetric::BasicBlockMetric;

  void blockBegins(const BlockEvent& event) override {
    Metric::blockBegins(event);
    places_[event.slot].assign(event.launch.block.volume(), nullptr);
  }

 private:
  void enter(const WarpEvent& event, std::uint32_t) override {
    std::vector<const InstructionInfo*>& places = places_[event.slot];
    forEachThread(event, [&](unsigned, unsigned thread) {
      if (places[thread] != nullptr) ++at(event, {&event.instruction, places[thread]})[kThreads];
      places[thread] = &event.instruction;
    });
  }

  static std::string dotText(std::string_view text) {
    return '"' + replaced(replaced(printable(text, 1000), "\\", "\\\\"), "\"", "\\\"") + '"';
  }

  static std::string nodeOf(const InstructionInfo& first) {
    return dotText(trimmed(fmt::format("{} +{} {}", demangle(first.function()), first.index(),
                                       baseName(sourceOf(first)))));
  }

  void write(const LaunchInfo& launch, Totals& totals) override {
    std::uint64_t hottest = 1;
    for (const auto& [edge, sums] : totals) hottest = std::max(hottest, sums[kThreads]);
    Rows rows;
    std::string graph = fmt::format("digraph launch{} {{\n  label={};\n  node [shape=box];\n",
                                    launch.id, dotText(demangle(launch.kernel)));
    for (const auto& [edge, sums] : totals) {
      const InstructionInfo &from = *edge.previous, &to = *edge.instruction;
      rows.add(launch.id, launch.kernel, from.function(), from.index(), to.function(), to.index(),
               sums[kThreads]);
      const double heat = static_cast<double>(sums[kThreads]) / static_cast<double>(hottest);
      graph += fmt::format("  {} -> {} [label={}, penwidth={:.1f}, color=\"0 1 {:.2f}\"];\n",
                           nodeOf(from), nodeOf(to), sums[kThreads], 1 + 5 * heat, heat);
    }
    output().append(kHotPaths, rows);
    output().append("hotPaths.dot", graph + "}\n");
  }

  PerBlock<std::vector<const InstructionInfo*>> places_;  // Each thread's last basic block.
};

}  // namespace

void addControlMetrics(const Setup& setup, Generators& generators) {
  const MetricSettings& settings = setup.settings;
  if (settings.branch) generators.push_back(std::make_shared<Branches>(setup));
  if (settings.basicBlockCount) generators.push_back(std::make_shared<BasicBlockCount>(setup));
  if (settings.warpSynchronous && settings.hotPaths)
    generators.push_back(std::make_shared<HotPaths>(setup));
}

}  // namespace ocelot::metrics
