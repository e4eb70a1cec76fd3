#include "runtime/memory/pool.h"

#include <algorithm>
#include <limits>
#include <map>

#include "executive/memory/mapping.h"
#include "runtime/machine.h"
#include "runtime/memory/allocations.h"
#include "runtime/properties.h"

namespace ocelot::runtime {
namespace {

constexpr std::uint64_t kChunkBytes = std::uint64_t{32} << 20;

struct Choice {
  std::shared_ptr<MemoryPool> standard;
  CUmemoryPool current = nullptr;
};

std::mutex choiceMutex;

Choice& choiceFor(Location location) {
  static auto& choices = *new std::map<Location, Choice>;
  Choice& choice = choices[location];
  if (!choice.standard) choice.standard = MemoryPool::makeListed(location);
  return choice;
}

std::uint64_t inChunks(std::uint64_t bytes) { return executive::alignUp(bytes, kChunkBytes); }

bool isPolicy(CUmemPool_attribute which) {
  return which >= CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES &&
         which <= CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
}

}  // namespace

MemoryPool::MemoryPool(Location location, const CUmemPoolProps& properties)
    : location_(location),
      handleTypes_(properties.handleTypes),
      limit_(properties.maxSize != 0 ? inChunks(properties.maxSize)
                                     : std::numeric_limits<std::uint64_t>::max()),
      rights_(kind() == AllocationKind::Device ? executive::AccessRights::only(location.device)
                                               : executive::AccessRights::everyDevice()) {
  require((handleTypes_ & ~deviceAttribute(CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES)) ==
          0);
  require(limit_ >= properties.maxSize, CUDA_ERROR_OUT_OF_MEMORY);
}

std::optional<unsigned> MemoryPool::device() const {
  return location_.device >= 0 ? std::optional<unsigned>(location_.device) : std::nullopt;
}

executive::AccessRights MemoryPool::rights() {
  const std::lock_guard lock(mutex_);
  return rights_;
}

std::shared_ptr<MemoryPool> MemoryPool::defaultFor(Location location) {
  const std::lock_guard lock(choiceMutex);
  return choiceFor(location).standard;
}

std::shared_ptr<MemoryPool> MemoryPool::currentFor(Location location) {
  const std::lock_guard lock(choiceMutex);
  const Choice& choice = choiceFor(location);
  const std::shared_ptr<MemoryPool> chosen = find(choice.current);
  return chosen ? chosen : choice.standard;
}

void MemoryPool::makeCurrentFor(Location location) {
  require(location == location_);
  const std::lock_guard lock(choiceMutex);
  choiceFor(location).current = handle();
}

void MemoryPool::destroy() {
  require(defaultFor(location_).get() != this);
  retire();
}

void MemoryPool::lend(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  require(bytes <= limit_ - used_ && bytes <= executive::kArenaEnd - executive::kArenaBase,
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

CUmemAccess_flags MemoryPool::access(const CUmemLocation& from) {
  if (from.type == CU_MEM_LOCATION_TYPE_DEVICE) return accessOf(rights(), requireDevice(from.id));
  return kind() != AllocationKind::Device ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                          : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

// Only the access of other devices to a device's pool can change.
void MemoryPool::setAccess(const CUmemAccessDesc& wanted) {
  if (access(wanted.location) == wanted.flags) return;
  require(kind() == AllocationKind::Device && wanted.location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
              wanted.location.id != location_.device,
          CUDA_ERROR_INVALID_DEVICE);
  {
    const std::lock_guard lock(mutex_);
    grant(rights_, wanted.location.id, wanted.flags);
  }
  allocations().updateRights(*this);
}

}  // namespace ocelot::runtime
