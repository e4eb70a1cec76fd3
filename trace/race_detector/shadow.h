// Where cells are kept. A page of 1 KB has planes, each with a cell for every word; one is made
// when it is first needed, so memory that is only read has none for writes. A word's accesses of
// one sort are in that sort's planes: two readers, say, or the writers of its four bytes.
//
// Workers read and write cells of global memory without a lock. A cell is never torn, and each is
// true by itself, so a lost update can hide a race but not make one up.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

#include "trace/race_detector/sites.h"

namespace ocelot::trace::race {

inline constexpr unsigned kPageBytes = 1024, kPageWords = kPageBytes / kWordBytes;
inline constexpr unsigned kMostPlanes = 4;  // Of one sort.

struct alignas(64) Plane : std::array<Cell, kPageWords> {};

struct Page {
  std::atomic<unsigned> sorts;  // A bit for each that has a plane.
  // A bit for each word that two clusters have read. A write must race with one of them.
  std::array<std::atomic<std::uint64_t>, kPageWords / 64> crowded;
  std::array<std::array<std::atomic<Plane*>, kMostPlanes>, kSorts> planes;

  Plane* plane(unsigned sort, unsigned index) const {
    return planes[sort][index].load(std::memory_order_acquire);
  }
};

// One block's shared memory.
class SharedShadow {
 public:
  Page& pageAt(Address offset) {
    const std::size_t index = offset / kPageBytes;
    if (index >= pages_.size() || !pages_[index]) makePage(index);
    return *pages_[index];
  }
  Plane* addPlane(Page& page, Sort sort, unsigned index);
  void clear();

 private:
  void makePage(std::size_t index);

  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<std::unique_ptr<Plane>> planes_;
  std::vector<Page*> holders_;  // Of the planes that are in use, which are the first.
};

// Global memory during one launch. Its storage serves the next launch again.
class GlobalShadow {
 public:
  // What one worker has left to allocate from.
  struct alignas(64) Purse {
    std::uint64_t generation = 0;
    std::byte *next = nullptr, *end = nullptr;
    std::int64_t credit = 0;  // In bytes. Planes that can be done without are made only on credit.
  };

  GlobalShadow();

  Page& pageAt(Address address, Purse& purse) {
    const Directory* const directory =
        load((*directories_)[address >> kDirectoryShift & kLastDirectory]);
    Region* region = directory ? load((*directory)[regionIndex(address)]) : nullptr;
    if (region == nullptr) region = &makeRegion(address, purse);
    return (*region)[address / kPageBytes % region->size()];
  }
  // Null if it would take the shadow beyond 4.5 times the memory touched.
  Plane* addPlane(Page& page, Sort sort, unsigned index, Purse& purse);
  // Forgets all, in time proportional to what was touched.
  void clear();

 private:
  static constexpr unsigned kRegionShift = 16, kDirectoryShift = 32;
  static constexpr Address kLastDirectory = (Address{1} << (48 - kDirectoryShift)) - 1;
  using Region = std::array<Page, (1U << kRegionShift) / kPageBytes>;
  using Directory = std::array<std::atomic<Region*>, 1U << (kDirectoryShift - kRegionShift)>;
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  template <class T>
  using Owned = std::unique_ptr<T, Free>;

  template <class T>
  static T* load(const std::atomic<T*>& pointer) {
    return pointer.load(std::memory_order_acquire);
  }
  static std::size_t regionIndex(Address address) {
    return static_cast<std::uint32_t>(address) >> kRegionShift;
  }
  Region& makeRegion(Address address, Purse& purse);
  void open(Purse& purse) const;
  void* allocate(std::size_t bytes, Purse& purse);

  Owned<std::array<std::atomic<Directory*>, kLastDirectory + 1>> directories_;
  std::uint64_t generation_ = 1;
  std::mutex mutex_;  // For the rest.
  std::vector<Owned<Directory>> ownedDirectories_;
  std::vector<std::atomic<Region*>*> filledEntries_;
  std::vector<Owned<std::byte>> slabs_;
  std::size_t handedOut_ = 0;  // Bytes of the slabs.
};

}  // namespace ocelot::trace::race
