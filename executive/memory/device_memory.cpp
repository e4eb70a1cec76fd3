#include "executive/memory/device_memory.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "executive/memory/gdb_view.h"
#include "executive/memory/granule.h"
#include "executive/memory/pool_marks.h"
#include "ocelot/trace/generator.h"

namespace ocelot::executive {
namespace {

constexpr std::uint64_t kH100MemoryBytes = 85017493504;
// Gaps are wide enough for a bad index to miss the neighbour, while there are addresses to spare.
constexpr std::uint64_t kGenerousGap = std::uint64_t{16} << 20;
constexpr std::size_t kFewAllocations = 1024;
// Later a small allocation and its gap share one page, so that a million threads can each have one.
constexpr std::uint64_t kNarrowestGap = PageTable::kPageSize / 2;
constexpr std::uint64_t kWidestGap = std::uint64_t{32} << 20;
constexpr std::size_t kMostFreedRecords = 16384;

struct Account {
  std::uint64_t capacity = 0, used = 0;

  bool hasRoom(std::uint64_t bytes) const { return bytes <= capacity - std::min(used, capacity); }
};

struct Record {
  Allocation allocation;
  std::byte* bytes = nullptr;
  Mapping owned;
  std::uint64_t reach = 0;  // How much of it kernels can use.
  std::optional<AccessRights> rights;
  Account* account = nullptr;
};
using Records = std::map<Address, Record>;

// A part of the arena. Its addresses are handed out in order, and reused only when they run out.
struct Zone {
  Address begin, end;
  Address next = begin + PageTable::kPageSize;
  // No free range is this long. A search that fails has passed every allocation, so it is dear.
  std::uint64_t tooLong = end - begin;
};

// The allocation's pages and the gap behind them.
std::uint64_t footprint(std::uint64_t size, std::uint64_t leastGap = kNarrowestGap) {
  const std::uint64_t gap = std::clamp(size / 2, leastGap, kWidestGap);
  return alignUp(size + gap, PageTable::kPageSize);
}

// Storage that was freed in one period between releases. It keeps all later epochs alive.
struct Epoch {
  Mapping retired;
  std::shared_ptr<Epoch> next;

  // The chain can be too long to destroy by recursion, so the first of it loops over the rest.
  // use_count() cannot tell when to stop: it does not order this after the last owner's writes.
  ~Epoch() {
    static thread_local std::shared_ptr<Epoch>* rest = nullptr;
    if (rest != nullptr) {
      *rest = std::move(next);
      return;
    }
    rest = &next;
    while (next) std::exchange(next, nullptr).reset();
    rest = nullptr;
  }
};

const Record* lastAtOrBefore(const Records& records, Address address) {
  const auto after = records.upper_bound(address);
  return after == records.begin() ? nullptr : &std::prev(after)->second;
}

}  // namespace

struct DeviceMemory::State {
  const Hooks& hooks;
  std::vector<PageTable>& pages;
  std::vector<Account> accounts;
  Account hostAccount{hostMemoryBytes()};  // Of pinned and managed memory.
  std::vector<AccessRights> peers;         // Who may use each device's ordinary allocations.
  Mapping hidden = mapFixed(kArenaBase, kHostVisibleZone - kArenaBase, false);
  Mapping visible = mapFixed(kHostVisibleZone, kArenaEnd - kHostVisibleZone, true);
  Mapping visibleTwin;
  std::unique_ptr<GdbView> gdbView = isUnderGdb() ? std::make_unique<GdbView>() : nullptr;

  std::mutex mutex;
  Zone constantZone{kConstantWindow, kDeviceZone};
  Zone deviceZone{kDeviceZone, kMappedZone};
  Zone visibleZone{kHostVisibleZone, kArenaEnd};
  Records live, freed;
  std::deque<Address> freedOrder;
  std::set<Address> unmappedHostRanges;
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
    if (needed >= zone.tooLong) return std::nullopt;
    for (Address address : {zone.next, zone.begin + PageTable::kPageSize}) {
      // What was placed may lie anywhere.
      if (const Record* const around = containing(address))
        address = around->allocation.address + footprint(around->allocation.size);
      for (auto next = live.lower_bound(address);
           next != live.end() && next->first < std::min(address + needed, zone.end); ++next) {
        address = next->first + footprint(next->second.allocation.size);
      }
      if (address + needed <= zone.end) {
        zone.next = address + needed;
        return address;
      }
    }
    zone.tooLong = needed;
    return std::nullopt;
  }

  const Record* containing(Address address) const {
    const Record* record = lastAtOrBefore(live, address);
    const bool inside = record && address - record->allocation.address < record->allocation.size;
    return inside ? record : nullptr;
  }

  bool overlapsLive(Address begin, Address end) const {
    const Record* const last = lastAtOrBefore(live, end - 1);
    return last != nullptr && last->allocation.address + last->allocation.size > begin;
  }

  AccessRights rightsOf(const Record& record) const {
    return record.rights.value_or(peers[record.allocation.device]);
  }

  void updatePages(const Record& record) {
    const Allocation& allocation = record.allocation;
    const AccessRights rights = allocation.freed ? AccessRights{} : rightsOf(record);
    for (unsigned device = 0; device < pages.size(); ++device) {
      const bool writable = rights.mayWrite(device) && allocation.kind != AllocationKind::Constant;
      if (rights.mayRead(device)) {
        pages[device].map(
            {allocation.address, record.reach, record.bytes, writable ? record.reach : 0});
      } else {
        pages[device].unmap(allocation.address);
      }
    }
    if (gdbView) gdbView->update(allocation, record.bytes);
  }

  // Until this finds no kernel running, kernels reach a registered range through resolve().
  void mapHostRanges() {
    if (unmappedHostRanges.empty() || epoch.use_count() != 1) return;
    for (const Address address : std::exchange(unmappedHostRanges, {})) {
      for (PageTable& table : pages) table.mapHost(address, live.at(address).allocation.size);
    }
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

DeviceMemory::DeviceMemory(const Hooks& hooks, unsigned devices, std::uint64_t capacity)
    : pages_(devices), state_(new State{hooks, pages_}) {
  if (capacity == 0) {
    const std::uint64_t share = state_->hostAccount.capacity / devices;
    capacity = std::min(share - share % kHostPageSize, kH100MemoryBytes);
  }
  state_->accounts.assign(devices, {capacity});
  for (unsigned device = 0; device < devices; ++device) {
    state_->peers.push_back(AccessRights::only(device));
  }
}

DeviceMemory::~DeviceMemory() = default;

std::optional<Address> DeviceMemory::allocate(AllocationRequest request) {
  std::unique_lock lock(state_->mutex);
  Zone& zone = state_->zoneOf(request.kind);
  const bool shown = &zone == &state_->visibleZone;
  Account& account = shown ? state_->hostAccount : state_->accounts[request.device];
  if (request.storage == nullptr && !account.hasRoom(request.size)) return std::nullopt;
  const std::uint64_t size = std::max<std::uint64_t>(request.size, 1);
  const std::optional<Address> address =
      request.address ? request.address : state_->findRoom(zone, size);
  if (!address) return std::nullopt;

  Record record{
      {*address, size, request.kind, std::move(request.name), false, std::move(request.stack)},
      request.storage};
  record.allocation.origin = request.origin;
  record.allocation.device = request.device;
  record.rights = shown ? AccessRights::everyDevice() : request.rights;
  const bool exact = request.storage != nullptr || state_->hooks.wants(Events::Faults);
  record.reach = exact ? size : alignUp(size, kAllocationGranule);
  if (shown) {
    record.bytes = state_->visibleBytes() + (*address - kHostVisibleZone);
  } else if (record.bytes == nullptr) {
    record.owned =
        state_->gdbView ? state_->gdbView->storage(record.reach) : mapStorage(record.reach);
    if (!record.owned) return std::nullopt;
    record.bytes = record.owned.get();
  }
  state_->updatePages(record);
  if (request.storage == nullptr) {
    record.account = &account;
    account.used += size;
  }
  state_->insert(std::move(record), std::move(lock));
  return address;
}

bool DeviceMemory::place(AllocationRequest request) {
  const Address address = request.address.value_or(0), end = address + request.size;
  if (address == 0 || end <= address || request.size > capacity()) return false;
  const bool registered = request.kind == AllocationKind::Registered;
  std::unique_lock lock(state_->mutex);
  if (state_->overlapsLive(address, end)) return false;
  if (!registered) {
    const Zone& zone = state_->zoneOf(request.kind);
    if (address < zone.begin || end > zone.end || address % PageTable::kPageSize != 0) return false;
    lock.unlock();
    return allocate(std::move(request)).has_value();
  }
  if (address < kArenaEnd && end > kArenaBase) return false;
  Record record{{address, request.size, request.kind}};
  record.rights = AccessRights::everyDevice();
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
  if (state_->overlapsLive(address, address + size)) return false;
  state_->unmappedHostRanges.insert(address);
  state_->insert(
      {.allocation = {address, size, AllocationKind::Registered, {}, false, std::move(stack)},
       .bytes = reinterpret_cast<std::byte*>(address),
       .rights = AccessRights::everyDevice()},
      std::move(lock));
  return true;
}

bool DeviceMemory::release(Address address, HostStack stack) {
  std::unique_lock lock(state_->mutex);
  auto node = state_->live.extract(address);
  if (!node) return false;
  Record& record = node.mapped();
  poolMarks().removePools(address, record.allocation.size);
  record.allocation.freed = true;
  record.allocation.freedAt = std::move(stack);
  if (record.account != nullptr) record.account->used -= record.allocation.size;
  if (record.allocation.kind == AllocationKind::Registered) {
    if (state_->unmappedHostRanges.erase(address) == 0) {
      for (PageTable& table : pages_) table.unmapHost(address, record.allocation.size);
    }
  } else {
    Zone& zone = state_->zoneOf(record.allocation.kind);
    zone.tooLong = zone.end - zone.begin;
    state_->updatePages(record);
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

void DeviceMemory::setPeerAccess(unsigned device, unsigned peer, bool allowed) {
  const std::lock_guard lock(state_->mutex);
  state_->peers[peer].set(device, allowed, allowed);
  for (const auto& [address, record] : state_->live) {
    if (record.allocation.device == peer && !record.rights) state_->updatePages(record);
  }
}

void DeviceMemory::setRights(Address address, AccessRights rights) {
  const std::lock_guard lock(state_->mutex);
  const auto found = state_->live.find(address);
  if (found == state_->live.end()) return;
  found->second.rights = rights;
  state_->updatePages(found->second);
}

void DeviceMemory::moveStorage(Address address, Mapping storage) {
  const std::lock_guard lock(state_->mutex);
  Record& record = state_->live.at(address);
  // Pages that nothing has written stay without memory.
  static constexpr std::byte kZeros[kHostPageSize] = {};
  for (std::uint64_t at = 0; at < record.reach; at += kHostPageSize) {
    const std::size_t bytes = std::min(kHostPageSize, record.reach - at);
    if (std::memcmp(record.bytes + at, kZeros, bytes) == 0) continue;
    std::memcpy(&storage[at], record.bytes + at, bytes);
  }
  record.bytes = storage.get();
  record.allocation.origin = AllocationOrigin::Shared;
  state_->updatePages(record);
  state_->retire(std::exchange(record.owned, std::move(storage)));
}

std::optional<DeviceMemory::Extent> DeviceMemory::find(Address address) const {
  const std::lock_guard lock(state_->mutex);
  const Record* record = state_->containing(address);
  if (record == nullptr) return std::nullopt;
  const Allocation& found = record->allocation;
  return Extent{found.address, found.size, found.kind, found.device, state_->rightsOf(*record)};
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
  memory.state_->mapHostRanges();
  epoch_ = memory.state_->epoch;
}

std::uint64_t DeviceMemory::capacity() const { return state_->accounts.front().capacity; }

std::uint64_t DeviceMemory::used(unsigned device) const {
  const std::lock_guard lock(state_->mutex);
  return state_->accounts[device].used;
}

bool DeviceMemory::charge(unsigned device, std::uint64_t bytes) {
  const std::lock_guard lock(state_->mutex);
  if (!state_->accounts[device].hasRoom(bytes)) return false;
  state_->accounts[device].used += bytes;
  return true;
}

void DeviceMemory::refund(unsigned device, std::uint64_t bytes) {
  const std::lock_guard lock(state_->mutex);
  state_->accounts[device].used -= bytes;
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
