#include "trace/init_checker/global_shadow.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace ocelot::trace::init {
namespace {

constexpr std::uint64_t kPageBytes = 4096;
constexpr std::uint64_t kPagesAskedAtOnce = 256;
// A kernel would have to stall within one access while all this is freed under it.
constexpr std::size_t kMostRemoved = 16384;
constexpr std::uint64_t kMostRemovedBytes = std::uint64_t{4} << 30;

bool hostSees(const Allocation& allocation) {
  return allocation.kind == AllocationKind::Managed || allocation.kind == AllocationKind::Pinned;
}

bool isTracked(const Allocation& allocation) {
  return allocation.kind != AllocationKind::Registered &&
         allocation.kind != AllocationKind::Constant &&
         allocation.origin != AllocationOrigin::Array &&
         allocation.origin != AllocationOrigin::Mapping &&
         allocation.origin != AllocationOrigin::Shared;
}

std::uint64_t kinshipOf(const Allocation& allocation) {
  std::uint64_t hash = std::hash<std::string>()(allocation.name);
  for (void* const frame : allocation.allocatedAt)
    hash = hash * 1000003 + reinterpret_cast<std::uintptr_t>(frame);
  return hash;
}

}  // namespace

UntouchedPages::UntouchedPages(const Allocation& allocation)
    : firstPage_(allocation.address / kPageBytes),
      touched_((allocation.address + allocation.size - 1) / kPageBytes - firstPage_ + 1, true) {
  // A variable has an initial value.
  if (!allocation.name.empty()) touched_.define(0, touched_.size());
}

bool UntouchedPages::isUntouched(std::uint64_t page) {
  if (touched_.isDefined(page, page + 1)) return false;
  std::array<unsigned char, kPagesAskedAtOnce> resident;
  const std::uint64_t count = std::min(kPagesAskedAtOnce, touched_.size() - page);
  if (mincore(reinterpret_cast<void*>((firstPage_ + page) * kPageBytes), count * kPageBytes,
              resident.data()) != 0) {
    resident.fill(1);
  }
  std::uint64_t end = 0;
  while (end < count && (resident[end] & 1) != 0) ++end;
  touched_.define(page, page + end);
  return end == 0;
}

LaneMask UntouchedPages::touch(const AccessEvent& event) {
  const auto pageOf = [this](Address address) { return address / kPageBytes - firstPage_; };
  if (touched_.isComplete() || touched_.isDefined(pageOf(event.begin), pageOf(event.end - 1) + 1))
    return 0;
  LaneMask first = 0;
  if (event.kind != AccessKind::Write) {
    std::uint64_t asked = ~std::uint64_t{0};
    bool untouched = false;
    forEachLane(event.lanes, [&](unsigned lane) {
      const std::uint64_t page = pageOf(event.addresses[lane]);
      if (page != std::exchange(asked, page)) untouched = isUntouched(page);
      if (untouched) first |= LaneMask{1} << lane;
    });
  }
  forEachLane(event.lanes, [&](unsigned lane) {
    const Address address = event.addresses[lane];
    touched_.define(pageOf(address), pageOf(address + event.bytes - 1) + 1);
    if ((first >> lane & 1) == 0 || event.contents == nullptr) return;
    // A page that has been swapped out is not resident either.
    const std::span bytes(event.contents + (address - event.begin), event.bytes);
    if (std::ranges::count(bytes, std::byte{0}) != event.bytes) first &= ~(LaneMask{1} << lane);
  });
  return first;
}

Region::Region(const Allocation& made)
    : address(made.address),
      pages(hostSees(made) ? std::make_unique<UntouchedPages>(made) : nullptr),
      bytes(hostSees(made) ? 0 : made.size, true),
      allocation(made),
      kinship(kinshipOf(made)) {}

GlobalShadow::~GlobalShadow() {
  for (const std::atomic<Table*>& table : tables_) delete table.load();
}

void GlobalShadow::point(const Allocation& allocation, Region* region) {
  const Address end = std::min(allocation.address + allocation.size, Address{1} << kAddressBits);
  for (Address address = allocation.address & ~lowBits(kGranuleBits); address < end;
       address += Address{1} << kGranuleBits) {
    std::atomic<Table*>& table = tables_[address >> kTableBits];
    if (table == nullptr) table = new Table();
    (*table)[indexOf(address)].store(region, std::memory_order_release);
  }
}

void GlobalShadow::add(const Allocation& allocation, bool startsDefined) {
  if (!isTracked(allocation) || allocation.size == 0) return;
  auto region = std::make_shared<Region>(allocation);
  if (startsDefined || allocation.kind == AllocationKind::Variable)
    region->bytes.define(0, allocation.size);
  const std::lock_guard lock(mutex_);
  point(allocation, region.get());
  regions_[allocation.address] = std::move(region);
}

std::shared_ptr<Region> GlobalShadow::remove(Address address) {
  const std::lock_guard lock(mutex_);
  auto entry = regions_.extract(address);
  if (!entry) return nullptr;
  point(entry.mapped()->allocation, nullptr);
  if (launches_ == 0) return entry.mapped();
  while (removed_.size() >= kMostRemoved || removedBytes_ > kMostRemovedBytes) {
    removedBytes_ -= removed_.front()->bytes.size();
    removed_.pop_front();
  }
  removedBytes_ += entry.mapped()->bytes.size();
  return removed_.emplace_back(entry.mapped());
}

void GlobalShadow::launchBegins() {
  const std::lock_guard lock(mutex_);
  ++launches_;
}

void GlobalShadow::launchEnds() {
  const std::lock_guard lock(mutex_);
  if (--launches_ != 0) return;
  removed_.clear();
  removedBytes_ = 0;
}

std::shared_ptr<Region> GlobalShadow::share(Address address) const {
  const std::lock_guard lock(mutex_);
  const Region* const region = at(address);
  const bool inside = region != nullptr && address - region->address < region->allocation.size;
  return inside ? regions_.at(region->address) : nullptr;
}

}  // namespace ocelot::trace::init
