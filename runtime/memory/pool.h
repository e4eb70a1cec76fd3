#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "ocelot/trace/allocations.h"
#include "runtime/memory/location.h"
#include "runtime/object.h"

namespace ocelot::runtime {

// The accounts of the stream-ordered allocator. A pool keeps no memory and reuses no address, so
// that a use after free is caught. Thread-safe.
class MemoryPool final : public Handled<MemoryPool, CUmemoryPool, CUDA_ERROR_INVALID_VALUE> {
 public:
  explicit MemoryPool(Location location, const CUmemPoolProps& properties = {});

  // Each location has a default pool, and a current one that the application can choose.
  static std::shared_ptr<MemoryPool> defaultFor(Location location);
  static std::shared_ptr<MemoryPool> currentFor(Location location);
  void makeCurrentFor(Location location);
  void destroy();

  Location location() const { return location_; }
  AllocationKind kind() const { return location_.kind; }
  std::optional<unsigned> device() const;
  CUmemAllocationHandleType handleTypes() const { return handleTypes_; }
  executive::AccessRights rights();
  void lend(std::uint64_t bytes);
  void takeBack(std::uint64_t bytes);
  void trimTo(std::uint64_t bytes);

  void getAttribute(CUmemPool_attribute which, void* value);
  void setAttribute(CUmemPool_attribute which, const void* value);
  CUmemAccess_flags access(const CUmemLocation& from);
  void setAccess(const CUmemAccessDesc& wanted);

  // If not 0, it names a pool of some process. This one holds what that lends, and lends nothing.
  std::uint64_t importOf = 0;

 private:
  std::uint64_t reserved() const;

  const Location location_;
  const CUmemAllocationHandleType handleTypes_;
  const std::uint64_t limit_;

  std::mutex mutex_;
  executive::AccessRights rights_;
  std::array<int, 3> reusePolicies_{1, 1, 1};
  std::uint64_t releaseThreshold_ = 0;
  std::uint64_t used_ = 0, usedHigh_ = 0;
  std::uint64_t untrimmed_ = 0, reservedHigh_ = 0;
};

}  // namespace ocelot::runtime
