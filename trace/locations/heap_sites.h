#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "ocelot/trace/heap_events.h"

namespace ocelot::trace {

// Where kernels have allocated and freed the blocks of the device's heap. Thread-safe.
class HeapSites {
 public:
  void add(const HeapEvent& event);
  void launchEnds(const LaunchInfo& launch);
  // Empty if unknown.
  std::vector<SourceLocation> allocatedAt(Address block) const;
  std::vector<SourceLocation> freedAt(Address block) const;

 private:
  using Frames = std::shared_ptr<const std::vector<SourceLocation>>;
  struct History {
    Frames allocated, freed;
  };

  std::vector<SourceLocation> find(Address block, Frames History::* which) const;

  mutable std::mutex mutex_;
  std::unordered_map<Address, History> blocks_;
  std::deque<Address> freedOrder_;
  // By launch, since an instruction may be unloaded afterwards.
  std::map<std::uint64_t, std::map<std::vector<const InstructionInfo*>, Frames>> frames_;
};

}  // namespace ocelot::trace
