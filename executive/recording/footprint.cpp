#include "executive/recording/footprint.h"

#include <bit>
#include <utility>

namespace ocelot::executive {
namespace {

constexpr unsigned kMostStrayAccesses = 64;  // Whose neighbours are listed.
constexpr unsigned kWideningPeriod = 8;

std::uint64_t newId() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

bool isOnChip(Address address) { return address - kArenaBase < kConstantWindow - kArenaBase; }

}  // namespace

struct Footprint::Windows {
  PageTable table;
  std::vector<Address> opened;
  unsigned declined = 0;

  // Tables are used again, because mapping one costs more than a small launch does.
  static inline std::mutex idleMutex;
  static std::vector<Windows*>& idle() {
    static auto& tables = *new std::vector<Windows*>;
    return tables;
  }
};

Footprint::Footprint(DeviceMemory& memory, unsigned device, LaunchRecording& recording,
                     MappedMemory mappedAt)
    : memory_(memory),
      pages_(memory.pages(device)),
      pin_(memory),
      recording_(recording),
      mappedAt_(std::move(mappedAt)),
      id_(newId()) {}

Footprint::~Footprint() {
  for (const auto& [thread, windows] : windows_) {
    for (const Address address : windows->opened) windows->table.set(address, {});
    windows->opened.clear();
    const std::lock_guard lock(Windows::idleMutex);
    Windows::idle().push_back(windows);
  }
}

Footprint::Windows& Footprint::ownWindows() {
  thread_local std::pair<std::uint64_t, Windows*> last;
  if (last.first == id_) return *last.second;
  const std::scoped_lock lock(mutex_, Windows::idleMutex);
  Windows*& windows = windows_[std::this_thread::get_id()];
  if (windows == nullptr) {
    if (Windows::idle().empty()) Windows::idle().push_back(new Windows);
    windows = Windows::idle().back();
    Windows::idle().pop_back();
  }
  last = {id_, windows};
  return *windows;
}

const PageTable& Footprint::windows() { return ownWindows().table; }

bool Footprint::reaches(const Allocation& allocation) const {
  return !allocation.freed &&
         (allocation.kind == AllocationKind::Registered || pages_.at(allocation.address).size != 0);
}

Footprint::Buffer& Footprint::add(const Allocation& allocation) {
  const auto [place, isNew] = buffers_.try_emplace(allocation.address);
  Buffer& buffer = place->second;
  if (!isNew) return buffer;
  BufferInfo& info = buffer.info;
  info = {allocation.address, allocation.size, allocation.kind, allocation.name};
  const std::byte* const bytes = memory_.resolve(info.address, info.size);
  if (!reaches(allocation) || bytes == nullptr) {
    info.lifetime = Lifetime::FreedEarlier;
    return buffer;
  }
  const PageTable::Entry& page = pages_.at(info.address);
  info.readOnly = info.kind != AllocationKind::Registered && page.writableSize == 0;
  const bool mapped = mappedAt_ && allocation.origin == AllocationOrigin::Mapping;
  if (const void* const physical = mapped ? mappedAt_(info.address) : nullptr) {
    const Buffer& first = *firstMappings_.try_emplace(physical, &buffer).first->second;
    if (&first != &buffer) info.aliasOf = first.info.address;
    buffer.contents = first.contents;
  }
  if (!buffer.contents) buffer.contents = std::make_shared<TouchedBuffer>(info, bytes, recording_);
  return buffer;
}

// Unless bounds are exact, a kernel may also reach the padding behind a buffer.
Footprint::Buffer* Footprint::find(Address address) {
  const PageTable::Entry& page = pages_.at(address);
  const Address inside = page.locate(address, 1) != nullptr ? page.begin : address;
  const std::lock_guard lock(mutex_);
  if (auto known = buffers_.upper_bound(inside); known != buffers_.begin()) {
    Buffer& buffer = (--known)->second;
    if (inside - buffer.info.address < buffer.info.size) return buffer.contents ? &buffer : nullptr;
  }
  const std::optional<Allocation> allocation = memory_.atOrBefore(inside);
  if (!allocation || allocation->freed || inside - allocation->address >= allocation->size) {
    return nullptr;
  }
  Buffer& buffer = add(*allocation);
  return buffer.contents ? &buffer : nullptr;
}

// With them, a replay explains the bad access as the first run did.
void Footprint::mentionNeighbours(Address address) {
  const std::lock_guard lock(mutex_);
  if (!memory_.isDeviceAddress(address) || ++strayAccesses_ > kMostStrayAccesses) return;
  for (const auto& neighbour : {memory_.atOrBefore(address), memory_.after(address)}) {
    if (neighbour && memory_.isDeviceAddress(neighbour->address)) add(*neighbour);
  }
}

void Footprint::mention(Address address, Lifetime lifetime) {
  Buffer* const buffer = find(address);
  const std::lock_guard lock(mutex_);
  if (buffer != nullptr && lifetime == Lifetime::Allocated) buffer->info.lifetime = lifetime;
}

void Footprint::touch(Address address, std::uint64_t size, const Touch& touch) {
  while (Buffer* const buffer = size != 0 ? find(address) : nullptr) {
    const std::uint64_t offset = address - buffer->info.address;
    if (offset >= buffer->info.size) return;
    const std::uint64_t part = std::min(size, buffer->info.size - offset);
    buffer->contents->touch({offset, part}, touch, polls_);
    address += part;
    size -= part;
  }
}

void Footprint::touchAndOpen(Address address, std::uint64_t size, const Touch& touch,
                             bool beginsAccess) {
  Buffer* const buffer = find(address);
  if (buffer == nullptr) return mentionNeighbours(address);
  if (beginsAccess) buffer->contents->countSlowAccess();
  const BufferInfo& info = buffer->info;
  const std::uint64_t offset = std::min(address - info.address, info.size - 1);
  const std::uint64_t part = std::min(size, info.size - offset);
  const auto [range, writable] = buffer->contents->touch({offset, part}, touch, polls_);
  if (part < size) this->touch(address + part, size - part, touch);

  // A window would outlive a block that the launch frees.
  const PageTable::Entry page = pages_.at(address);
  if (range.size == 0 || page.size == 0 || info.kind == AllocationKind::Heap ||
      info.kind == AllocationKind::Registered)
    return;
  const std::uint64_t reach = range.end() == info.size ? page.size - range.offset : range.size;
  Windows& windows = ownWindows();
  if (windows.table.at(address).size == 0) windows.opened.push_back(address);
  windows.table.set(address, {page.begin + range.offset, reach, page.bytes + range.offset,
                              writable && page.writableSize != 0 ? reach : 0});
}

void Footprint::touchLanes(const Address* addresses, LaneMask lanes, std::uint32_t bytes,
                           const Touch& touch) {
  Windows& windows = ownWindows();
  // Scattered lanes need one window around them all, and windows merge as they grow.
  bool widen = ++windows.declined % kWideningPeriod == 0, first = true;
  while (lanes != 0) {
    const Address begin = addresses[std::countr_zero(lanes)];
    Address end = begin + bytes;
    for (lanes &= lanes - 1; lanes != 0; lanes &= lanes - 1) {
      const Address next = addresses[std::countr_zero(lanes)];
      if (next < begin || next > end) break;
      end = std::max(end, next + bytes);
    }
    if (isOnChip(begin) || end <= begin) continue;
    const bool open = windows.table.at(begin).locate(begin, end - begin, touch.writes()) != nullptr;
    if (std::exchange(widen, false) || !open)
      touchAndOpen(begin, end - begin, touch, std::exchange(first, false));
  }
}

void Footprint::touchEverything() {
  for (auto next = memory_.after(0); next; next = memory_.after(next->address)) {
    if (Buffer* const buffer = reaches(*next) ? find(next->address) : nullptr) {
      buffer->contents->touchAll(!buffer->info.readOnly);
    }
  }
}

std::vector<TouchedSpan> Footprint::spans() const {
  const std::lock_guard lock(mutex_);
  std::vector<TouchedSpan> spans;
  for (const auto& [address, buffer] : buffers_) {
    if (!buffer.contents) continue;
    const bool written = buffer.contents->written();
    for (const MemoryRange& run : buffer.contents->touched()) {
      spans.push_back({address + run.offset, address + run.end(), written});
    }
  }
  return spans;
}

Footprint::Summary Footprint::finish(bool withResults) {
  const std::lock_guard lock(mutex_);
  Summary summary;
  for (auto& [address, buffer] : buffers_) {
    BufferInfo& info = buffer.info;
    const bool gone = buffer.contents && !memory_.find(address);
    // What else comes and goes during a launch is the device's own, such as a grid's barrier.
    if (gone && (info.kind != AllocationKind::Heap || info.lifetime == Lifetime::Allocated))
      continue;
    if (gone) info.lifetime = Lifetime::Freed;
    summary.buffers.push_back(info);
    if (!buffer.contents || info.aliasOf != 0) continue;
    buffer.contents->finish(withResults && !gone);
    summary.changedByHost = summary.changedByHost || buffer.contents->changedByHost();
    summary.escapedWatch = summary.escapedWatch || buffer.contents->escapedWatch();
  }
  return summary;
}

}  // namespace ocelot::executive
