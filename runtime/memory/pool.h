#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>

#include "ocelot/trace/allocations.h"
#include "runtime/object.h"

namespace ocelot::runtime {

// The accounts of the stream-ordered allocator. A pool keeps no memory and reuses no address, so
// that a use after free is caught. Thread-safe.
class MemoryPool final : public Handled<MemoryPool, CUmemoryPool, CUDA_ERROR_INVALID_VALUE> {
 public:
  explicit MemoryPool(const CUmemPoolProps& properties);

  // Each kind of memory has a default pool, and a current one that the application can choose.
  static std::shared_ptr<MemoryPool> defaultFor(AllocationKind kind);
  static std::shared_ptr<MemoryPool> currentFor(AllocationKind kind);
  void makeCurrentFor(AllocationKind kind);
  void destroy();

  AllocationKind kind() const { return kind_; }
  void lend(std::uint64_t bytes);
  void takeBack(std::uint64_t bytes);
  void trimTo(std::uint64_t bytes);

  void getAttribute(CUmemPool_attribute which, void* value);
  void setAttribute(CUmemPool_attribute which, const void* value);
  CUmemAccess_flags access(const CUmemLocation& from) const;
  void setAccess(const CUmemAccessDesc& access) const;

 private:
  std::uint64_t reserved() const;

  const AllocationKind kind_;
  const std::uint64_t limit_;

  std::mutex mutex_;
  std::array<int, 3> reusePolicies_{1, 1, 1};
  std::uint64_t releaseThreshold_ = 0;
  std::uint64_t used_ = 0, usedHigh_ = 0;
  std::uint64_t untrimmed_ = 0, reservedHigh_ = 0;
};

// The kind of memory that a pool with this location and type hands out.
AllocationKind kindAt(const CUmemLocation& location, CUmemAllocationType type);

}  // namespace ocelot::runtime
