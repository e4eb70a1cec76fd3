#include "executive/memory/device_memory.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "ocelot/trace/generator.h"

namespace ocelot::executive {
namespace {

constexpr std::uint64_t kH100MemoryBytes = 85017493504;
// A GPU does not notice an access to the padding of an allocation. Nor do we, unless checking.
constexpr std::uint64_t kGranule = 512;
// Gaps are wide enough for a bad index to miss the neighbour, while there are addresses to spare.
constexpr std::uint64_t kGenerousGap = std::uint64_t{16} << 20;
constexpr std::size_t kFewAllocations = 1024;
constexpr std::uint64_t kWidestGap = std::uint64_t{32} << 20;
constexpr std::size_t kMostFreedRecords = 16384;

struct Record {
  Allocation allocation;
  std::byte* bytes = nullptr;
  Mapping owned;
};
using Records = std::map<Address, Record>;

// A part of the arena. Its addresses are handed out in order, and reused only when they run out.
struct Zone {
  Address begin, end;
  Address next = begin + PageTable::kPageSize;
};

// The allocation's pages and the gap behind them.
std::uint64_t footprint(std::uint64_t size, std::uint64_t leastGap = PageTable::kPageSize) {
  const std::uint64_t gap = std::clamp(size / 2, leastGap, kWidestGap);
  return alignUp(size + gap, PageTable::kPageSize);
}

// Storage that was freed in one period between releases. It keeps all later epochs alive.
struct Epoch {
  Mapping retired;
  std::shared_ptr<Epoch> next;

  ~Epoch() {
    // A loop, because the chain can be too long to destroy by recursion.
    while (next && next.use_count() == 1) next = std::exchange(next->next, nullptr);
  }
};

const Record* lastAtOrBefore(const Records& records, Address address) {
  const auto after = records.upper_bound(address);
  return after == records.begin() ? nullptr : &std::prev(after)->second;
}

}  // namespace

struct DeviceMemory::State {
  const Hooks& hooks;
  Mapping hidden = mapFixed(kArenaBase, kHostVisibleZone - kArenaBase, false);
  Mapping visible = mapFixed(kHostVisibleZone, kArenaEnd - kHostVisibleZone, true);
  Mapping visibleTwin;
  const std::uint64_t capacity = std::min(hostMemoryBytes(), kH100MemoryBytes);

  std::mutex mutex;
  Zone constantZone{kConstantWindow, kDeviceZone};
  Zone deviceZone{kDeviceZone, kMappedZone};
  Zone visibleZone{kHostVisibleZone, kArenaEnd};
  Records live, freed;
  std::deque<Address> freedOrder;
  std::uint64_t used = 0;
  std::shared_ptr<Epoch> epoch = std::make_shared<Epoch>();

  // Where devices reach the zone that the host sees.
  std::byte* visibleBytes() {
    if (!hooks.wants(Events::HostProtection)) return visible.get();
    if (!visibleTwin) visibleTwin = mapTwice(visible);
    return visibleTwin.get();
  }

  Zone& zoneOf(AllocationKind kind) {
    if (kind == AllocationKind::Constant) return constantZone;
    const bool shown = kind == AllocationKind::Managed || kind == AllocationKind::Pinned;
    return shown ? visibleZone : deviceZone;
  }

  std::optional<Address> findRoom(Zone& zone, std::uint64_t size) const {
    const auto roomy = live.size() < kFewAllocations
                           ? findRange(zone, footprint(size, kGenerousGap))
                           : std::nullopt;
    return roomy ? roomy : findRange(zone, footprint(size));
  }

  std::optional<Address> findRange(Zone& zone, std::uint64_t needed) const {
    for (Address address : {zone.next, zone.begin + PageTable::kPageSize}) {
      for (auto next = live.lower_bound(address);
           next != live.end() && next->first < std::min(address + needed, zone.end); ++next) {
        address = next->first + footprint(next->second.allocation.size);
      }
      if (address + needed <= zone.end) {
        zone.next = address + needed;
        return address;
      }
    }
    return std::nullopt;
  }

  const Record* containing(Address address) const {
    const Record* record = lastAtOrBefore(live, address);
    const bool inside = record && address - record->allocation.address < record->allocation.size;
    return inside ? record : nullptr;
  }

  void insert(Record record, std::unique_lock<std::mutex> lock) {
    const Allocation allocation = record.allocation;
    freed.erase(freed.lower_bound(allocation.address),
                freed.lower_bound(allocation.address + allocation.size));
    live.emplace(allocation.address, std::move(record));
    lock.unlock();
    hooks.emit(Events::Allocations, &Generator::allocated, allocation);
  }

  void retire(Mapping storage) {
    epoch->retired = std::move(storage);
    epoch->next = std::make_shared<Epoch>();
    epoch = std::shared_ptr(epoch->next);
  }

  void rememberFreed(const Allocation& allocation) {
    freed[allocation.address].allocation = allocation;
    freedOrder.push_back(allocation.address);
    if (freedOrder.size() > kMostFreedRecords) {
      freed.erase(freedOrder.front());
      freedOrder.pop_front();
    }
  }
};

DeviceMemory::DeviceMemory(const Hooks& hooks) : state_(new State{hooks}) {}
DeviceMemory::~DeviceMemory() = default;

std::optional<Address> DeviceMemory::allocate(AllocationRequest request) {
  std::unique_lock lock(state_->mutex);
  if (request.size > state_->capacity - std::min(state_->used, state_->capacity)) {
    return std::nullopt;
  }
  const std::uint64_t size = std::max<std::uint64_t>(request.size, 1);
  Zone& zone = state_->zoneOf(request.kind);
  const std::optional<Address> address =
      request.address ? request.address : state_->findRoom(zone, size);
  if (!address) return std::nullopt;

  Record record{
      {*address, size, request.kind, std::move(request.name), false, std::move(request.stack)},
      request.storage};
  record.allocation.origin = request.origin;
  const bool exact = request.storage != nullptr || state_->hooks.wants(Events::Faults);
  const std::uint64_t reach = exact ? size : alignUp(size, kGranule);
  if (&zone == &state_->visibleZone) {
    record.bytes = state_->visibleBytes() + (*address - kHostVisibleZone);
  } else if (record.bytes == nullptr) {
    record.owned = mapStorage(reach);
    if (!record.owned) return std::nullopt;
    record.bytes = record.owned.get();
  }
  const bool readOnly = request.readOnly || request.kind == AllocationKind::Constant;
  pages_.map({*address, reach, record.bytes, readOnly ? 0 : reach});
  state_->used += size;
  state_->insert(std::move(record), std::move(lock));
  return address;
}

bool DeviceMemory::place(AllocationRequest request) {
  const Address address = request.address.value_or(0), end = address + request.size;
  if (address == 0 || end <= address || request.size > capacity()) return false;
  const bool registered = request.kind == AllocationKind::Registered;
  std::unique_lock lock(state_->mutex);
  const Record* const last = lastAtOrBefore(state_->live, end - 1);
  if (last != nullptr && last->allocation.address + last->allocation.size > address) return false;
  if (!registered) {
    const Zone& zone = state_->zoneOf(request.kind);
    const Address limit = &zone == &state_->deviceZone ? kHostVisibleZone : zone.end;
    if (address < zone.begin || end > limit || address % PageTable::kPageSize != 0) return false;
    lock.unlock();
    return allocate(std::move(request)).has_value();
  }
  if (address < kArenaEnd && end > kArenaBase) return false;
  Record record{{address, request.size, request.kind}};
  record.owned = mapStorage(request.size + kHostPageSize);
  if (!record.owned) return false;
  record.bytes = &record.owned[address % kHostPageSize];
  state_->insert(std::move(record), std::move(lock));
  return true;
}

void DeviceMemory::allocateAbove(std::span<const Address> addresses) {
  const std::lock_guard lock(state_->mutex);
  for (Zone* zone : {&state_->constantZone, &state_->deviceZone, &state_->visibleZone}) {
    Address top = zone->begin;
    if (const Record* const last = lastAtOrBefore(state_->live, zone->end - 1)) {
      top = std::max(top, last->allocation.address + last->allocation.size);
    }
    for (const Address address : addresses) {
      if (address <= zone->end) top = std::max(top, address);
    }
    zone->next = std::min(alignUp(top, PageTable::kPageSize) + kWidestGap, zone->end);
  }
}

bool DeviceMemory::registerHost(Address address, std::uint64_t size, HostStack stack) {
  if (size == 0 || address + size < address) return false;
  if (address < kArenaEnd && address + size > kArenaBase) return false;
  std::unique_lock lock(state_->mutex);
  const Record* last = lastAtOrBefore(state_->live, address + size - 1);
  if (last != nullptr && last->allocation.address + last->allocation.size > address) return false;
  state_->insert({{address, size, AllocationKind::Registered, {}, false, std::move(stack)},
                  reinterpret_cast<std::byte*>(address)},
                 std::move(lock));
  return true;
}

bool DeviceMemory::release(Address address, HostStack stack) {
  std::unique_lock lock(state_->mutex);
  auto node = state_->live.extract(address);
  if (!node) return false;
  Record& record = node.mapped();
  record.allocation.freed = true;
  record.allocation.freedAt = std::move(stack);
  if (record.allocation.kind != AllocationKind::Registered) {
    pages_.unmap(address);
    state_->used -= record.allocation.size;
    if (address >= kHostVisibleZone) {
      discardPages(record.bytes, alignUp(record.allocation.size, kHostPageSize),
                   state_->visibleTwin != nullptr);
    }
  }
  if (record.owned) state_->retire(std::move(record.owned));
  state_->rememberFreed(record.allocation);
  lock.unlock();
  state_->hooks.emit(Events::Allocations, &Generator::freed, record.allocation);
  return true;
}

std::optional<DeviceMemory::Extent> DeviceMemory::find(Address address) const {
  const std::lock_guard lock(state_->mutex);
  const Record* record = state_->containing(address);
  if (record == nullptr) return std::nullopt;
  return Extent{record->allocation.address, record->allocation.size, record->allocation.kind};
}

std::byte* DeviceMemory::resolve(Address address, std::uint64_t size) const {
  const std::lock_guard lock(state_->mutex);
  const Record* record = state_->containing(address);
  if (record == nullptr) return nullptr;
  const std::uint64_t offset = address - record->allocation.address;
  for (std::uint64_t found = record->allocation.size - offset; found < size;) {
    const bool mapped = address >= kMappedZone && address < kHostVisibleZone;
    const Record* next = mapped ? state_->containing(address + found) : nullptr;
    if (next == nullptr) return nullptr;
    found += next->allocation.size;
  }
  return record->bytes + offset;
}

DeviceMemory::Pin::Pin(DeviceMemory& memory) {
  const std::lock_guard lock(memory.state_->mutex);
  epoch_ = memory.state_->epoch;
}

std::uint64_t DeviceMemory::capacity() const { return state_->capacity; }

std::uint64_t DeviceMemory::used() const {
  const std::lock_guard lock(state_->mutex);
  return state_->used;
}

std::optional<Allocation> DeviceMemory::atOrBefore(Address address) const {
  const std::lock_guard lock(state_->mutex);
  const Record* live = lastAtOrBefore(state_->live, address);
  const Record* freed = lastAtOrBefore(state_->freed, address);
  const bool takeFreed =
      freed != nullptr && (live == nullptr || freed->allocation.address > live->allocation.address);
  const Record* nearest = takeFreed ? freed : live;
  return nearest != nullptr ? std::optional(nearest->allocation) : std::nullopt;
}

std::optional<Allocation> DeviceMemory::after(Address address) const {
  const std::lock_guard lock(state_->mutex);
  std::optional<Allocation> nearest;
  for (const Records* records : {&state_->live, &state_->freed}) {
    const auto next = records->upper_bound(address);
    if (next != records->end() && (!nearest || next->first < nearest->address)) {
      nearest = next->second.allocation;
    }
  }
  return nearest;
}

bool DeviceMemory::isDeviceAddress(Address address) const {
  return address >= kArenaBase && address < kArenaEnd;
}

}  // namespace ocelot::executive
