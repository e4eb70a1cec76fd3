#include "trace/metrics/metric.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace ocelot::metrics {

Generators makeGenerators(const MetricSettings& settings,
                          std::shared_ptr<GeneratorServices> services) {
  Generators generators;
  if (!settings.any()) return generators;
  const Setup setup{settings, std::move(services), std::make_shared<Output>(settings.database)};
  for (const auto add : {addInstructionMetrics, addControlMetrics, addMemoryMetrics, addLogs})
    add(setup, generators);
  return generators;
}

Events KernelWatcher::subscriptionsFor(std::string_view kernel) const {
  return setup_.services->isChecked(kernel) ? subscriptions() : Events::None;
}

void Counters::merge(const Counters& other) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += other[i];
  least = std::min(least, other.least);
  most = std::max(most, other.most);
}

bool Metric::InProgramOrder::operator()(const Site& a, const Site& b) const {
  const auto place = [](const InstructionInfo* info) {
    // Static functions of two files may have one name.
    return std::tuple(info ? info->function() : "", info ? info->index() : 0, info);
  };
  return std::tuple(place(a.previous), place(a.instruction), a.variant) <
         std::tuple(place(b.previous), place(b.instruction), b.variant);
}

void Metric::blockBegins(const BlockEvent& event) { blocks_[event.slot].clear(); }

void Metric::blockEnds(const BlockEvent& event) {
  const std::lock_guard lock(mutex_);
  Counts& launch = launches_[event.launch.id];
  for (const auto& [site, counters] : blocks_[event.slot]) launch[site].merge(counters);
}

void Metric::launchEnds(const LaunchInfo& launch) {
  std::unique_lock lock(mutex_);
  const Counts counts = std::move(launches_[launch.id]);
  launches_.erase(launch.id);
  lock.unlock();
  Totals totals(counts.begin(), counts.end());
  write(launch, totals);
}

std::uint64_t linearBlock(const BlockEvent& event) {
  return event.launch.grid.indexOf(event.block);
}

std::string sourceOf(const InstructionInfo& instruction) {
  const std::vector<SourceLocation> chain = instruction.sourceChain();
  return chain.empty() ? "" : fmt::format("{}:{}", chain.front().file, chain.front().line);
}

bool isAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

bool hasAny(const ListedInstruction& instruction, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return instruction.has(word); });
}

std::span<const ListedInstruction> runAt(const InstructionInfo& first) {
  const std::span all = first.listing().instructions;
  return all.subspan(first.index(), all[first.index()].runEnd - first.index());
}

bool isMemoryOpcode(std::string_view opcode) {
  return isAmong(opcode,
                 {"atom", "cp", "ld", "ldmatrix", "ldu", "multimem", "prefetch", "prefetchu", "red",
                  "st", "suld", "stmatrix", "sust", "sured", "tex", "tld4"});
}

}  // namespace ocelot::metrics
