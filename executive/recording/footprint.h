#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "executive/memory/device_memory.h"
#include "executive/recording/touched_buffer.h"

namespace ocelot::executive {

// Addresses that some work has touched.
struct TouchedSpan {
  Address begin, end;
  bool written;
};

// Finds what one launch touches, at no cost to most accesses. Each worker checks its accesses
// against a page table of its own, which starts empty. An access that is not in it takes the slow
// path, which calls touch(), and that opens a window in the table. Thread-safe.
class Footprint {
 public:
  // Gives one answer for all addresses that map the same memory, or null.
  using MappedMemory = std::function<const void*(Address)>;

  Footprint(DeviceMemory& memory, unsigned device, LaunchRecording& recording,
            MappedMemory mappedAt);
  ~Footprint();

  // The calling thread's table.
  const PageTable& windows();
  // Just before an access. What lies outside every allocation is ignored.
  void touch(Address address, std::uint64_t size, const Touch& touch);
  // The same, for the lanes of a warp that could not take a fast path.
  void touchLanes(const Address* addresses, LaneMask lanes, std::uint32_t bytes,
                  const Touch& touch);
  void touchEverything();
  // Lists the buffer around this address, if there is one, without its contents.
  void mention(Address address, Lifetime lifetime = Lifetime::Throughout);

  void setPolling() { polls_ = true; }
  bool polls() const { return polls_; }
  std::vector<TouchedSpan> spans() const;

  struct Summary {
    std::vector<BufferInfo> buffers;
    bool changedByHost = false, escapedWatch = false;
  };
  // Hands over the remaining pieces.
  Summary finish(bool withResults);

 private:
  struct Buffer {
    BufferInfo info;
    std::shared_ptr<TouchedBuffer> contents;  // Aliases share it. Null if it was freed earlier.
  };

  struct Windows;

  Windows& ownWindows();
  bool reaches(const Allocation& allocation) const;
  Buffer* find(Address address);
  Buffer& add(const Allocation& allocation);
  void mentionNeighbours(Address address);
  void touchAndOpen(Address address, std::uint64_t size, const Touch& touch, bool beginsAccess);

  DeviceMemory& memory_;
  const PageTable& pages_;
  const DeviceMemory::Pin pin_;
  LaunchRecording& recording_;
  const MappedMemory mappedAt_;
  const std::uint64_t id_;
  std::atomic<bool> polls_ = false;

  mutable std::mutex mutex_;
  std::map<Address, Buffer> buffers_;
  std::map<const void*, const Buffer*> firstMappings_;
  std::map<std::thread::id, Windows*> windows_;
  unsigned strayAccesses_ = 0;
};

}  // namespace ocelot::executive
