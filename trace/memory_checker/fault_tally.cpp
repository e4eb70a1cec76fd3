#include "trace/memory_checker/fault_tally.h"

#include <algorithm>
#include <bit>

#include "ocelot/trace/access_events.h"

namespace ocelot::trace {
namespace {

// Only the nearest callers tell faults apart, or a recursion would make a site at every depth.
std::uintptr_t hashOfCallers(std::span<const InstructionInfo* const> callers) {
  constexpr std::size_t kCallers = 6;
  std::uintptr_t hash = 0;
  for (const InstructionInfo* caller : callers.first(std::min(callers.size(), kCallers))) {
    hash = hash * 0x9E37'79B9'7F4A'7C15 + reinterpret_cast<std::uintptr_t>(caller);
  }
  return hash;
}

}  // namespace

std::optional<FaultRecord> FaultTally::add(const FaultEvent& event, const MemoryMap& memory) {
  const Site site{event.launch.id, reinterpret_cast<std::uintptr_t>(&event.instruction),
                  hashOfCallers(event.callers), event.fault, event.space};
  Shard& shard = shards_[event.worker % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  const Rank rank{event.launch.grid.indexOf(event.block),
                  event.warp * kWarpSize + std::countr_zero(event.lanes), shard.arrivals++};
  const auto lanes = static_cast<std::uint64_t>(std::popcount(event.lanes));
  const auto known = shard.entries.find(site);
  if (known == shard.entries.end()) {
    ++size_;
    return shard.entries.emplace(site, Entry{{event, memory}, rank, lanes}).first->second.record;
  }
  Entry& entry = known->second;
  entry.count += lanes;
  if (rank < entry.rank) entry = {{event, memory}, rank, entry.count};
  return std::nullopt;
}

std::vector<FaultTally::Entry> FaultTally::take(const LaunchInfo& launch) {
  std::vector<Entry> taken;
  if (size_ == 0) return taken;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    auto next = shard.entries.lower_bound({.launch = launch.id});
    for (; next != shard.entries.end() && next->first.launch == launch.id;
         next = shard.entries.erase(next)) {
      taken.push_back(std::move(next->second));
    }
  }
  size_ -= taken.size();
  std::ranges::sort(taken, {}, &Entry::rank);
  return taken;
}

}  // namespace ocelot::trace
