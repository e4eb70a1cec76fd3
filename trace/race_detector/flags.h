// What has been released to the whole device through each word of global memory.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <unordered_map>

#include "trace/race_detector/clock.h"

namespace ocelot::trace::race {

// Thread-safe. A flag's clock only grows, and is added to before the store and read after the load,
// so a reader gets at least what the value that it saw stands for.
class FlagTable {
 public:
  struct Released {
    GridClock clock;
    bool byFence = false;
  };

  // Bounds the memory for flags. Distant words that share a key can hide a race.
  static std::uint32_t keyOf(Address address) { return address / 4 % 4194301; }

  bool empty() const { return !used_.load(std::memory_order_acquire); }
  void release(Address address, const GridClock& clock, bool byFence);
  // Adds what the flag holds.
  void collect(Address address, Released& all);

  // A block has stored a relaxed flag after a barrier, so its loads from before `floor` are over.
  void noteSignal(std::uint64_t block, Time floor);
  Time floorAtSignal(std::uint64_t block);

  void clear();

 private:
  struct Flag {
    Released released;
    std::uint64_t version = 0;
  };
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<std::uint32_t, Flag> flags;
    std::unordered_map<std::uint64_t, Time> signals;
  };

  std::atomic<bool> used_ = false, signalled_ = false;
  std::array<Shard, 61> shards_;
};

}  // namespace ocelot::trace::race
