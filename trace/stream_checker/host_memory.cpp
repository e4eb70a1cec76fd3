#include "trace/stream_checker/host_memory.h"

namespace ocelot::trace {

void HostMemory::add(const Allocation& allocation) {
  if (allocation.kind != AllocationKind::Pinned && allocation.kind != AllocationKind::Managed)
    return;
  ends_[allocation.address] = allocation.address + allocation.size;
  bytes_ += allocation.size;
  update();
}

void HostMemory::remove(const Allocation& allocation) {
  if (ends_.erase(allocation.address) == 0) return;
  bytes_ -= allocation.size;
  update();
}

void HostMemory::update() {
  begin_ = ends_.empty() ? 0 : ends_.begin()->first;
  end_ = ends_.empty() ? 0 : (ends_.rbegin()->second + kPageBytes - 1) / kPageBytes * kPageBytes;
}

}  // namespace ocelot::trace
