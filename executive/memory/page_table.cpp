#include "executive/memory/page_table.h"

#include <algorithm>
#include <atomic>

namespace ocelot::executive {
namespace {

constexpr std::uint64_t kEntriesPerPart = kHostPageSize / sizeof(PageTable::Entry);
constexpr std::size_t kMostEmptiedParts = 256;

std::uint64_t pageOf(Address address) { return (address - kArenaBase) >> PageTable::kPageBits; }

template <class Visit>
void forEachHostPage(Address address, std::uint64_t size, const Visit& visit) {
  const std::uint64_t first = pageOf(address);
  const std::uint64_t more =
      std::min<std::uint64_t>(pageOf(address + size - 1) - first, UINT16_MAX);
  for (std::uint64_t i = 0; i <= more; ++i) visit(static_cast<std::uint16_t>(first + i));
}

}  // namespace

PageTable::PageTable()
    : mapping_(mapSparse(kPageCount * sizeof(Entry))),
      entries_(reinterpret_cast<Entry*>(mapping_.get())) {}

void PageTable::map(const Entry& entry) {
  const std::uint64_t last = pageOf(entry.begin + entry.size - 1);
  for (std::uint64_t page = pageOf(entry.begin); page <= last; ++page) {
    entries_[page].begin = entry.begin;
    entries_[page].bytes = entry.bytes;
    // A running kernel must not see the sizes before the storage.
    std::atomic_thread_fence(std::memory_order_release);
    entries_[page].size = entry.size;
    entries_[page].writableSize = entry.writableSize;
  }
}

void PageTable::unmap(Address address) {
  if (at(address).size == 0) return;
  const std::uint64_t first = pageOf(address), last = pageOf(address + at(address).size - 1);
  for (std::uint64_t page = first; page <= last; ++page) {
    entries_[page].size = entries_[page].writableSize = 0;
  }
  for (std::uint64_t part = first / kEntriesPerPart; part <= last / kEntriesPerPart; ++part) {
    emptiedParts_.insert(part);
  }
  if (emptiedParts_.size() > kMostEmptiedParts) releaseEmptyParts();
}

void PageTable::mapHost(Address address, std::uint64_t size) {
  forEachHostPage(address, size, [&](std::uint16_t page) {
    if (entries_[page].size >= size) return;
    entries_[page] = {address, size, reinterpret_cast<std::byte*>(address), size};
  });
}

void PageTable::unmapHost(Address address, std::uint64_t size) {
  forEachHostPage(address, size, [&](std::uint16_t page) {
    if (entries_[page].begin == address) entries_[page].size = entries_[page].writableSize = 0;
  });
}

// Addresses are reused late, so without this the whole table would end up resident.
void PageTable::releaseEmptyParts() {
  for (const std::uint64_t part : emptiedParts_) {
    Entry* const begin = entries_ + part * kEntriesPerPart;
    if (std::all_of(begin, begin + kEntriesPerPart, [](const Entry& e) { return e.size == 0; })) {
      discardPages(begin, kHostPageSize);
    }
  }
  emptiedParts_.clear();
}

}  // namespace ocelot::executive
