#include "trace/race_detector/flags.h"

namespace ocelot::trace::race {

void FlagTable::release(Address address, const GridClock& clock, bool byFence) {
  if (empty()) used_ = true;
  Shard& shard = shards_[keyOf(address) % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  Flag& flag = shard.flags[keyOf(address)];
  flag.released.clock.join(clock);
  flag.released.clock.nameAs(&flag, ++flag.version);
  flag.released.byFence |= byFence;
}

void FlagTable::collect(Address address, Released& all) {
  Shard& shard = shards_[keyOf(address) % shards_.size()];
  std::unique_lock lock(shard.mutex);
  const auto flag = shard.flags.find(keyOf(address));
  if (flag == shard.flags.end()) return;
  const Released released = flag->second.released;
  lock.unlock();
  all.clock.join(released.clock);
  all.byFence |= released.byFence;
}

void FlagTable::noteSignal(std::uint64_t block, Time floor) {
  if (!signalled_) signalled_ = true;
  Shard& shard = shards_[block % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  shard.signals[block] = floor;
}

Time FlagTable::floorAtSignal(std::uint64_t block) {
  if (!signalled_) return 0;
  Shard& shard = shards_[block % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  const auto signal = shard.signals.find(block);
  return signal != shard.signals.end() ? signal->second : 0;
}

void FlagTable::clear() {
  if (empty() && !signalled_) return;
  for (Shard& shard : shards_) {
    if (!shard.flags.empty()) shard.flags = decltype(shard.flags)();
    if (!shard.signals.empty()) shard.signals = decltype(shard.signals)();
  }
  used_ = signalled_ = false;
}

}  // namespace ocelot::trace::race
