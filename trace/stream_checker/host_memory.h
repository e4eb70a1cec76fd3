#pragma once

#include <atomic>
#include <map>

#include "ocelot/trace/allocations.h"
#include "trace/stream_checker/touches.h"

namespace ocelot::trace {

// The pinned and managed allocations, which lie together in one part of the address space.
class HostMemory {
 public:
  explicit HostMemory(const MemoryMap& memory) : memory_(memory) {}

  void add(const Allocation& allocation);
  void remove(const Allocation& allocation);

  // Whole pages, from the first allocation to the last. Empty if there is none.
  Range span() const { return {begin_, end_}; }
  std::uint64_t bytes() const { return bytes_; }

  // These need no lock. The first does not count registered memory, which cannot be watched.
  bool isWatchable(Address address) const { return address >= begin_ && address < end_; }
  bool isVisible(Address address) const {
    return isWatchable(address) || !memory_.isDeviceAddress(address);
  }

 private:
  void update();

  const MemoryMap& memory_;
  std::map<Address, Address> ends_;
  std::atomic<Address> begin_ = 0, end_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace ocelot::trace
