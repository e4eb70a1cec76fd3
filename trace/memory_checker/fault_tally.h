#pragma once

#include <array>
#include <atomic>
#include <compare>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "ocelot/trace/access_events.h"
#include "trace/memory_checker/kernel_faults.h"

namespace ocelot::trace {

// Counts the faults of running launches for each instruction, and keeps that of the lowest thread,
// so that a report does not depend on the number of workers. Thread-safe.
class FaultTally {
 public:
  // Block, thread, and the order of arrival.
  using Rank = std::tuple<std::uint64_t, unsigned, std::uint64_t>;
  struct Entry {
    FaultRecord record;
    Rank rank;
    std::uint64_t count = 0;
  };

  // Returns the record if this worker has not seen such a fault in this launch before.
  std::optional<FaultRecord> add(const FaultEvent& event, const MemoryMap& memory);
  // Removes the entries of a launch, and returns them by rank.
  std::vector<Entry> take(const LaunchInfo& launch);

 private:
  struct Site {
    std::uint64_t launch;
    std::uintptr_t instruction, callers;
    FaultKind fault;
    MemorySpace space;

    auto operator<=>(const Site&) const = default;
  };

  // Workers have a shard each, so that a million faults share no cache line.
  struct alignas(64) Shard {
    std::mutex mutex;
    std::map<Site, Entry> entries;
    std::uint64_t arrivals = 0;
  };

  std::array<Shard, 64> shards_;
  std::atomic<std::size_t> size_ = 0;
};

}  // namespace ocelot::trace
