#include "executive/memory/page_table.h"

#include <algorithm>
#include <atomic>

namespace ocelot::executive {
namespace {

constexpr std::uint64_t kEntriesPerPart = kHostPageSize / sizeof(PageTable::Entry);
constexpr std::size_t kMostEmptiedParts = 256;

std::uint64_t pageOf(Address address) { return (address - kArenaBase) >> PageTable::kPageBits; }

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
  const std::uint64_t first = pageOf(address), last = pageOf(address + at(address).size - 1);
  for (std::uint64_t page = first; page <= last; ++page) {
    entries_[page].size = entries_[page].writableSize = 0;
  }
  for (std::uint64_t part = first / kEntriesPerPart; part <= last / kEntriesPerPart; ++part) {
    emptiedParts_.insert(part);
  }
  if (emptiedParts_.size() > kMostEmptiedParts) releaseEmptyParts();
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
