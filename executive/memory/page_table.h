#pragma once

#include <cstddef>
#include <cstdint>
#include <set>

#include "executive/memory/address_map.h"
#include "executive/memory/mapping.h"

namespace ocelot::executive {

// Gives each page of the arena the bounds of its allocation, so that one look-up checks a warp's
// access. No two allocations share a page. Readers take no lock.
class PageTable {
 public:
  static constexpr unsigned kPageBits = 16;
  static constexpr std::uint64_t kPageSize = std::uint64_t{1} << kPageBits;
  static constexpr std::uint64_t kPageCount = (kArenaEnd - kArenaBase) >> kPageBits;

  struct Entry {
    Address begin;
    std::uint64_t size;  // 0 if nothing is there.
    std::byte* bytes;
    std::uint64_t writableSize;  // `size`, or 0 for constant memory.

    // Where the range is kept, or null if it is not inside.
    std::byte* locate(Address address, std::uint64_t length, bool writes = false) const {
      const std::uint64_t offset = address - begin, limit = writes ? writableSize : size;
      return offset < limit && length <= limit - offset ? bytes + offset : nullptr;
    }
  };

  PageTable();

  // The pages of the shared window are never allocated, so they answer for all addresses outside
  // the arena. Registered host memory has its entries there, as far as they do not collide.
  const Entry& at(Address address) const {
    const std::uint64_t page = (address - kArenaBase) >> kPageBits;
    return entries_[page < kPageCount ? page : static_cast<std::uint16_t>(page)];
  }

  void map(const Entry& entry);
  void unmap(Address address);
  // No kernel may be running: it could be reading a shared entry for another range.
  void mapHost(Address address, std::uint64_t size);
  void unmapHost(Address address, std::uint64_t size);
  // For one page of the arena, in a table that no other thread reads.
  void set(Address address, const Entry& entry) {
    entries_[(address - kArenaBase) >> kPageBits] = entry;
  }

 private:
  void releaseEmptyParts();

  Mapping mapping_;
  Entry* entries_;
  std::set<std::uint64_t> emptiedParts_;
};

}  // namespace ocelot::executive
