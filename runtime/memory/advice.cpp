#include "runtime/memory/advice.h"

#include "executive/memory/mapping.h"

namespace ocelot::runtime {
namespace {

void keepIfSame(CUmemLocation& location, const CUmemLocation& other) {
  if (location.type != other.type || location.id != other.id) location = {};
}

}  // namespace

AdviceMap& managedAdvice() {
  static AdviceMap& instance = *new AdviceMap;
  return instance;
}

void AdviceMap::change(Address address, std::uint64_t size,
                       const std::function<void(Advice&)>& edit) {
  const std::lock_guard lock(mutex_);
  for (auto [run, end] = isolate(address, size); run != end; ++run) edit(run->second);
}

Advice AdviceMap::common(Address address, std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  auto [run, end] = isolate(address, size);
  Advice all = run->second;
  for (; run != end; ++run) {
    all.readMostly &= run->second.readMostly;
    all.accessedByDevice &= run->second.accessedByDevice;
    all.accessedByHost &= run->second.accessedByHost;
    keepIfSame(all.preferred, run->second.preferred);
    keepIfSame(all.lastPrefetch, run->second.lastPrefetch);
  }
  return all;
}

// An allocation has a gap on either side, where nothing was advised.
void AdviceMap::forget(Address address, std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  const auto [first, end] = isolate(address, size);
  runs_.erase(first, std::next(end));
}

std::pair<AdviceMap::Runs::iterator, AdviceMap::Runs::iterator> AdviceMap::isolate(
    Address address, std::uint64_t size) {
  using executive::kHostPageSize;
  const auto splitAt = [&](Address at) {
    return runs_.emplace(at, std::prev(runs_.upper_bound(at))->second).first;
  };
  return {splitAt(address / kHostPageSize * kHostPageSize),
          splitAt(executive::alignUp(address + size, kHostPageSize))};
}

}  // namespace ocelot::runtime
