#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "executive/memory/device_memory.h"

namespace ocelot::executive {

// Behind malloc and free in kernels. Each block is an allocation with bounds of its own; their
// bytes share one piece of storage, whose size is the heap's limit. Thread-safe.
class DeviceHeap {
 public:
  DeviceHeap(DeviceMemory& memory, unsigned device) : memory_(memory), device_(device) {}
  DeviceHeap(const DeviceHeap&) = delete;
  DeviceHeap& operator=(const DeviceHeap&) = delete;
  ~DeviceHeap() { clear(); }

  // 0 if there is no room. The first call after clear() fixes the capacity.
  Address allocate(std::uint64_t size, std::uint64_t capacity);
  // For a launch that must repeat. The block is at `wanted` if that is free.
  Address allocateZeroed(std::uint64_t size, std::uint64_t capacity, std::optional<Address> wanted);
  // False unless `address` came from allocate() and is live.
  bool free(Address address);
  void clear();

 private:
  struct Range {
    std::uint64_t offset, size;
  };
  Address allocate(std::uint64_t size, std::uint64_t capacity, std::optional<Address> wanted);
  void giveBack(Range range);

  DeviceMemory& memory_;
  const unsigned device_;
  std::mutex mutex_;
  Mapping storage_;
  std::map<std::uint64_t, std::uint64_t> freeSizes_;  // By offset.
  std::map<Address, Range> live_;
  bool hasWarned_ = false;
};

}  // namespace ocelot::executive
