#include "executive/memory/device_heap.h"

#include <algorithm>
#include <utility>

#include "support/diagnostics.h"

namespace ocelot::executive {
namespace {

// About the least that a block takes of a GPU's heap.
constexpr std::uint64_t kGranule = 64;

}  // namespace

Address DeviceHeap::allocate(std::uint64_t size, std::uint64_t capacity) {
  return allocate(size, capacity, std::nullopt);
}

Address DeviceHeap::allocateZeroed(std::uint64_t size, std::uint64_t capacity,
                                   std::optional<Address> wanted) {
  const Address address = allocate(size, capacity, wanted);
  const std::uint64_t taken = std::max<std::uint64_t>(size, 1);
  if (address != 0) std::fill_n(memory_.resolve(address, taken), taken, std::byte{0});
  return address;
}

Address DeviceHeap::allocate(std::uint64_t size, std::uint64_t capacity,
                             std::optional<Address> wanted) {
  const std::lock_guard lock(mutex_);
  if (size > capacity) return 0;
  if (!storage_) {
    storage_ = mapStorage(capacity);
    if (!storage_) return 0;
    freeSizes_ = {{0, capacity}};
  }
  const std::uint64_t needed = alignUp(std::max<std::uint64_t>(size, 1), kGranule);
  const auto room =
      std::ranges::find_if(freeSizes_, [&](const auto& range) { return range.second >= needed; });
  if (room == freeSizes_.end()) return 0;
  const auto [offset, available] = *room;
  const AllocationRequest request{.size = std::max<std::uint64_t>(size, 1),
                                  .kind = AllocationKind::Heap,
                                  .storage = &storage_[offset],
                                  .device = device_};
  AllocationRequest placed = request;
  placed.address = wanted;
  const auto address = wanted && memory_.place(placed) ? wanted : memory_.allocate(request);
  if (!address) {
    if (!std::exchange(hasWarned_, true)) {
      printWarning(
          "malloc in a kernel gives null though the heap has room: each block takes at least 64 KB "
          "of Ocelot's addresses, and they have run out");
    }
    return 0;
  }
  freeSizes_.erase(room);
  if (available > needed) freeSizes_[offset + needed] = available - needed;
  live_[*address] = {offset, needed};
  return *address;
}

void DeviceHeap::giveBack(Range range) {
  if (const auto following = freeSizes_.extract(range.offset + range.size))
    range.size += following.mapped();
  const auto after = freeSizes_.lower_bound(range.offset);
  if (after != freeSizes_.begin()) {
    auto& [offset, size] = *std::prev(after);
    if (offset + size == range.offset) {
      size += range.size;
      return;
    }
  }
  freeSizes_[range.offset] = range.size;
}

bool DeviceHeap::free(Address address) {
  const std::lock_guard lock(mutex_);
  const auto block = live_.extract(address);
  if (!block) return false;
  memory_.release(address);
  giveBack(block.mapped());
  return true;
}

void DeviceHeap::clear() {
  const std::lock_guard lock(mutex_);
  for (const auto& [address, range] : live_) memory_.release(address);
  live_.clear();
  freeSizes_.clear();
  storage_.reset();
}

}  // namespace ocelot::executive
