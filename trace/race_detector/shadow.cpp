#include "trace/race_detector/shadow.h"

#include <sys/mman.h>

#include <cstring>
#include <new>
#include <utility>

namespace ocelot::trace::race {
namespace {

constexpr std::size_t kSlabBytes = 2 << 20, kPurseBytes = 128 << 10;
constexpr std::int64_t kFirstCredit = 2 << 20;
constexpr std::int64_t kCreditForPage = kPageBytes * 9 / 2 - sizeof(Page);

template <class T>
T* required(void* memory) {
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<T*>(memory);
}

// The system provides its pages only as they are touched.
template <class T>
T* zeroed() {
  return required<T>(std::calloc(1, sizeof(T)));
}

}  // namespace

void SharedShadow::makePage(std::size_t index) {
  if (index >= pages_.size()) pages_.resize(index + 1);
  pages_[index] = std::make_unique<Page>();
}

Plane* SharedShadow::addPlane(Page& page, Sort sort, unsigned index) {
  if (holders_.size() == planes_.size()) planes_.push_back(std::make_unique<Plane>());
  Plane* const plane = planes_[holders_.size()].get();
  holders_.push_back(&page);
  std::memset(plane->data(), 0, sizeof(Plane));
  page.planes[sort][index].store(plane, std::memory_order_relaxed);
  page.sorts.store(page.sorts | 1U << sort, std::memory_order_relaxed);
  return plane;
}

void SharedShadow::clear() {
  for (Page* const page : holders_) {
    if (page->sorts != 0) new (page) Page();
  }
  holders_.clear();
}

GlobalShadow::GlobalShadow() : directories_(zeroed<decltype(directories_)::element_type>()) {}

void GlobalShadow::open(Purse& purse) const {
  if (purse.generation != generation_) purse = {.generation = generation_, .credit = kFirstCredit};
}

void* GlobalShadow::allocate(std::size_t bytes, Purse& purse) {
  open(purse);
  if (static_cast<std::size_t>(purse.end - purse.next) < bytes) {
    const std::lock_guard lock(mutex_);
    if (handedOut_ == slabs_.size() * kSlabBytes) {
      slabs_.emplace_back(required<std::byte>(std::aligned_alloc(kSlabBytes, kSlabBytes)));
      if (slabs_.size() > 1) madvise(slabs_.back().get(), kSlabBytes, MADV_HUGEPAGE);
    }
    purse.next = slabs_[handedOut_ / kSlabBytes].get() + handedOut_ % kSlabBytes;
    purse.end = purse.next + kPurseBytes;
    handedOut_ += kPurseBytes;
  }
  return std::memset(std::exchange(purse.next, purse.next + bytes), 0, bytes);
}

GlobalShadow::Region& GlobalShadow::makeRegion(Address address, Purse& purse) {
  static_assert(sizeof(Region) % alignof(Plane) == 0);
  auto* const fresh = static_cast<Region*>(allocate(sizeof(Region), purse));
  const std::lock_guard lock(mutex_);
  std::atomic<Directory*>& directory = (*directories_)[address >> kDirectoryShift & kLastDirectory];
  if (directory == nullptr) directory = ownedDirectories_.emplace_back(zeroed<Directory>()).get();
  std::atomic<Region*>& entry = (*directory)[regionIndex(address)];
  if (entry == nullptr) {
    filledEntries_.push_back(&entry);
    entry = fresh;
  }
  return *entry;
}

Plane* GlobalShadow::addPlane(Page& page, Sort sort, unsigned index, Purse& purse) {
  open(purse);
  const unsigned sorts = page.sorts;
  if (sorts == 0) purse.credit += kCreditForPage;
  const bool essential = index == 0 && (!isStrong(sort) || std::popcount(sorts) < 2);
  if (!essential && purse.credit < std::int64_t{sizeof(Plane)}) return nullptr;
  purse.credit -= sizeof(Plane);
  Plane *const fresh = static_cast<Plane*>(allocate(sizeof(Plane), purse)), *present = nullptr;
  if (!page.planes[sort][index].compare_exchange_strong(present, fresh)) return present;
  if (index == 0) page.sorts |= 1U << sort;
  return fresh;
}

void GlobalShadow::clear() {
  for (std::atomic<Region*>* const entry : filledEntries_)
    entry->store(nullptr, std::memory_order_relaxed);
  filledEntries_.clear();
  handedOut_ = 0;
  ++generation_;
}

}  // namespace ocelot::trace::race
