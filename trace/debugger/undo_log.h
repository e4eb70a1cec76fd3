#pragma once

#include <unordered_map>
#include <vector>

#include "ocelot/trace/allocations.h"
#include "ocelot/trace/stepping.h"

namespace ocelot::debugger {

// What global memory held when a launch began, wherever that has been written since.
class UndoLog {
 public:
  static constexpr std::uint64_t kMostBytes = std::uint64_t{2} << 30;

  UndoLog(HeldLaunch& launch, const MemoryMap& memory) : launch_(launch), memory_(memory) {}

  // Before the range, which lies in one allocation, is written.
  void save(Address begin, Address end);
  // No event tells of a write to a surface.
  void saveArrays();
  bool isComplete() const { return bytes_ <= kMostBytes; }
  void restore() const;

 private:
  struct Page {
    Address begin;
    std::vector<std::byte> bytes;
    // The host and other streams may be using the rest.
    std::vector<bool> isWritten;

    bool holds(Address address) const { return address - begin < bytes.size(); }
  };

  Page* pageAt(Address address);

  HeldLaunch& launch_;
  const MemoryMap& memory_;
  // Ranges of registered host memory may share a page's number.
  std::unordered_multimap<std::uint64_t, Page> pages_;
  Page* latest_ = nullptr;
  std::uint64_t bytes_ = 0;
  bool hasArrays_ = false;
};

}  // namespace ocelot::debugger
