#include "runtime/memory/pool.h"

#include <algorithm>
#include <limits>
#include <map>

#include "executive/memory/mapping.h"
#include "runtime/machine.h"

namespace ocelot::runtime {
namespace {

constexpr std::uint64_t kChunkBytes = std::uint64_t{32} << 20;

struct Choice {
  std::shared_ptr<MemoryPool> standard;
  CUmemoryPool current = nullptr;
};

std::mutex choiceMutex;

Choice& choiceFor(AllocationKind kind) {
  static auto& choices = *new std::map<AllocationKind, Choice>;
  Choice& choice = choices[kind];
  if (!choice.standard) {
    const bool managed = kind == AllocationKind::Managed, host = kind == AllocationKind::Pinned;
    choice.standard = MemoryPool::makeListed(CUmemPoolProps{
        .allocType = managed ? CU_MEM_ALLOCATION_TYPE_MANAGED : CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {host ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE, 0}});
  }
  return choice;
}

std::uint64_t inChunks(std::uint64_t bytes) { return executive::alignUp(bytes, kChunkBytes); }

bool isPolicy(CUmemPool_attribute which) {
  return which >= CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES &&
         which <= CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
}

}  // namespace

AllocationKind kindAt(const CUmemLocation& location, CUmemAllocationType type) {
  if (type == CU_MEM_ALLOCATION_TYPE_MANAGED) return AllocationKind::Managed;
  require(type == CU_MEM_ALLOCATION_TYPE_PINNED);
  if (location.type == CU_MEM_LOCATION_TYPE_HOST) return AllocationKind::Pinned;
  require(location.id == 0);
  if (location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA) return AllocationKind::Pinned;
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  return AllocationKind::Device;
}

MemoryPool::MemoryPool(const CUmemPoolProps& properties)
    : kind_(kindAt(properties.location, properties.allocType)),
      limit_(properties.maxSize != 0 ? inChunks(properties.maxSize)
                                     : std::numeric_limits<std::uint64_t>::max()) {}

std::shared_ptr<MemoryPool> MemoryPool::defaultFor(AllocationKind kind) {
  const std::lock_guard lock(choiceMutex);
  return choiceFor(kind).standard;
}

std::shared_ptr<MemoryPool> MemoryPool::currentFor(AllocationKind kind) {
  const std::lock_guard lock(choiceMutex);
  const Choice& choice = choiceFor(kind);
  const std::shared_ptr<MemoryPool> chosen = find(choice.current);
  return chosen ? chosen : choice.standard;
}

void MemoryPool::makeCurrentFor(AllocationKind kind) {
  require(kind == kind_);
  const std::lock_guard lock(choiceMutex);
  choiceFor(kind).current = handle();
}

void MemoryPool::destroy() {
  require(defaultFor(kind_).get() != this);
  retire();
}

void MemoryPool::lend(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  require(bytes <= limit_ - used_ && bytes <= machine().memory.capacity(),
          CUDA_ERROR_OUT_OF_MEMORY);
  used_ += bytes;
  usedHigh_ = std::max(usedHigh_, used_);
  untrimmed_ = std::max(untrimmed_, inChunks(used_));
  reservedHigh_ = std::max(reservedHigh_, reserved());
}

void MemoryPool::takeBack(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  used_ -= bytes;
}

void MemoryPool::trimTo(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  untrimmed_ = std::max(inChunks(used_), inChunks(std::min(untrimmed_, bytes)));
}

// What a GPU's pool would hold after the next synchronisation.
std::uint64_t MemoryPool::reserved() const {
  return std::max(inChunks(used_), inChunks(std::min(untrimmed_, releaseThreshold_)));
}

void MemoryPool::getAttribute(CUmemPool_attribute which, void* value) {
  const std::lock_guard lock(mutex_);
  if (isPolicy(which)) {
    required(static_cast<int*>(value)) = reusePolicies_[which - 1];
    return;
  }
  cuuint64_t& number = required(static_cast<cuuint64_t*>(value));
  switch (which) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: number = releaseThreshold_; break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: number = reserved(); break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: number = reservedHigh_; break;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: number = used_; break;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH: number = usedHigh_; break;
    default: fail(CUDA_ERROR_INVALID_VALUE);
  }
}

// A high mark can only be reset.
void MemoryPool::setAttribute(CUmemPool_attribute which, const void* value) {
  const std::lock_guard lock(mutex_);
  if (isPolicy(which)) {
    reusePolicies_[which - 1] = required(static_cast<const int*>(value)) != 0 ? 1 : 0;
    return;
  }
  const cuuint64_t number = required(static_cast<const cuuint64_t*>(value));
  require(number == 0 || which == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
  switch (which) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: releaseThreshold_ = number; break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: reservedHigh_ = reserved(); break;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH: usedHigh_ = used_; break;
    default: fail(CUDA_ERROR_INVALID_VALUE);
  }
}

CUmemAccess_flags MemoryPool::access(const CUmemLocation& from) const {
  const bool fromDevice = from.type == CU_MEM_LOCATION_TYPE_DEVICE;
  if (fromDevice) requireDevice(from.id);
  return fromDevice || kind_ != AllocationKind::Device ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                       : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

// With one device there is no access to grant, and its own cannot be taken away.
void MemoryPool::setAccess(const CUmemAccessDesc& wanted) const {
  require(access(wanted.location) == wanted.flags, CUDA_ERROR_INVALID_DEVICE);
}

}  // namespace ocelot::runtime
