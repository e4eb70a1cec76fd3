#include "runtime/memory/virtual_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "runtime/machine.h"

namespace ocelot::runtime {
namespace {

using executive::kHostVisibleZone;
using executive::kMappedZone;

constexpr std::uint64_t kZoneBytes = kHostVisibleZone - kMappedZone;
constexpr int kAnonymous = MAP_ANONYMOUS | MAP_NORESERVE;

// The zone's bytes lie side by side in the host too, so a copy can run across two mappings.
std::byte* shadowOf(Address address) {
  static void* const shadow = mmap(nullptr, kZoneBytes, PROT_NONE, MAP_PRIVATE | kAnonymous, -1, 0);
  require(shadow != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  return static_cast<std::byte*>(shadow) + (address - kMappedZone);
}

void requireGranules(std::uint64_t size) { require(size != 0 && size % kMappingGranule == 0); }

// A mapping is an allocation for as long as some device may access it.
void changeRights(Address address, VirtualMemory::Mapping& mapping,
                  executive::AccessRights rights) {
  executive::DeviceMemory& memory = machine().memory;
  if (rights.readers == 0) {
    if (mapping.rights.readers != 0) memory.release(address, machine().hostStack());
  } else if (mapping.rights.readers != 0) {
    memory.setRights(address, rights);
  } else {
    memory.allocate({.size = mapping.memory->size(),
                     .stack = machine().hostStack(),
                     .storage = shadowOf(address),
                     .address = address,
                     .device = mapping.memory->device(),
                     .rights = rights,
                     .origin = AllocationOrigin::Mapping});
  }
  mapping.rights = rights;
}

void replaceByScratch(void* place, std::uint64_t size, int protection) {
  require(mmap(place, size, protection, MAP_PRIVATE | MAP_FIXED | kAnonymous, -1, 0) != MAP_FAILED,
          CUDA_ERROR_OUT_OF_MEMORY);
}

void changeHostAccess(Address address, VirtualMemory::Mapping& mapping, CUmemAccess_flags access) {
  if (access == mapping.hostAccess) return;
  const PhysicalMemory& memory = *mapping.memory;
  require(memory.onHost(), CUDA_ERROR_NOT_SUPPORTED);
  if (access == CU_MEM_ACCESS_FLAGS_PROT_NONE) {
    replaceByScratch(pointerTo(address), memory.size(), PROT_NONE);
  } else {
    memory.showAt(static_cast<std::byte*>(pointerTo(address)));
    if (access == CU_MEM_ACCESS_FLAGS_PROT_READ)
      mprotect(pointerTo(address), memory.size(), PROT_READ);
  }
  mapping.hostAccess = access;
}

}  // namespace

void requireMappable(const CUmemAllocationProp& properties) {
  require(properties.type == CU_MEM_ALLOCATION_TYPE_PINNED);
  isHost(properties.location);
  if ((properties.requestedHandleTypes & ~CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) != 0) {
    failUnsupported("a handle that is not a file descriptor");
  }
}

PhysicalMemory::PhysicalMemory(std::uint64_t size, const CUmemAllocationProp& properties)
    : size_(size), properties_(properties) {
  requireMappable(properties);
  requireGranules(size);
  if (properties.requestedHandleTypes != CU_MEM_HANDLE_TYPE_NONE) {
    descriptor_ = memfd_create("ocelot", MFD_CLOEXEC);
    require(descriptor_ >= 0, CUDA_ERROR_OPERATING_SYSTEM);
    if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) size_ = 0;  // Cannot be mapped.
  }
  mapBytes();
  if (onHost()) return;
  charged_ = machine().memory.charge(device(), size);
  if (charged_) return;
  unmapBytes();
  fail(CUDA_ERROR_OUT_OF_MEMORY);
}

PhysicalMemory::PhysicalMemory(int descriptor, int device)
    : properties_{CU_MEM_ALLOCATION_TYPE_PINNED,
                  CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                  {CU_MEM_LOCATION_TYPE_DEVICE, device}} {
  struct stat status{};
  require(fstat(descriptor, &status) == 0);
  size_ = status.st_size;
  requireGranules(size_);
  descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  require(descriptor_ >= 0, CUDA_ERROR_OPERATING_SYSTEM);
  mapBytes();
}

PhysicalMemory::~PhysicalMemory() {
  if (charged_) machine().memory.refund(device(), size_);
  unmapBytes();
}

void PhysicalMemory::unmapBytes() const {
  munmap(bytes_, size_);
  if (descriptor_ >= 0) close(descriptor_);
}

void PhysicalMemory::mapBytes() {
  const int flags = MAP_SHARED | (descriptor_ < 0 ? kAnonymous : 0);
  bytes_ = mmap(nullptr, size_, PROT_READ | PROT_WRITE, flags, descriptor_, 0);
  if (bytes_ != MAP_FAILED) return;
  if (descriptor_ >= 0) close(descriptor_);
  fail(CUDA_ERROR_OUT_OF_MEMORY);
}

int PhysicalMemory::exportDescriptor() const {
  require(descriptor_ >= 0);
  const int copy = dup(descriptor_);
  require(copy >= 0, CUDA_ERROR_OPERATING_SYSTEM);
  return copy;
}

// With an old size of 0, mremap makes a second view of shared pages.
void PhysicalMemory::showAt(std::byte* place) const {
  require(mremap(bytes_, 0, size_, MREMAP_MAYMOVE | MREMAP_FIXED, place) != MAP_FAILED,
          CUDA_ERROR_OUT_OF_MEMORY);
}

VirtualMemory& virtualMemory() {
  static VirtualMemory& instance = *new VirtualMemory;
  return instance;
}

Address VirtualMemory::reserve(std::uint64_t size, std::uint64_t alignment, Address hint) {
  requireGranules(size);
  require(alignment == 0 || std::has_single_bit(alignment));
  require(size < kZoneBytes && alignment < kZoneBytes, CUDA_ERROR_OUT_OF_MEMORY);
  alignment = std::max(alignment, kMappingGranule);
  const std::lock_guard lock(mutex_);
  Address address = hint;
  if (address % alignment != 0 || !isFree(address, size)) {
    // Unless the application asks for a neighbour, a gap separates it from the last range.
    address = executive::alignUp(kMappedZone + kMappingGranule, alignment);
    for (const auto& [begin, length] : reservations_) {
      if (address + size + kMappingGranule <= begin) break;
      address = std::max(address, executive::alignUp(begin + length + kMappingGranule, alignment));
    }
  }
  require(isFree(address, size), CUDA_ERROR_OUT_OF_MEMORY);
  reservations_[address] = size;
  return address;
}

void VirtualMemory::unreserve(Address address, std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  const auto found = reservations_.find(address);
  require(found != reservations_.end() && found->second == size);
  const auto [first, end] = mappingsIn(address, size);
  require(first == end);
  reservations_.erase(found);
}

void VirtualMemory::map(Address address, std::uint64_t size,
                        std::shared_ptr<PhysicalMemory> memory) {
  requireGranules(size);
  require(size == memory->size(), CUDA_ERROR_NOT_SUPPORTED);
  const std::lock_guard lock(mutex_);
  require(address % kMappingGranule == 0);
  for (Address at = address; at != address + size; at += kMappingGranule) {
    require(at - kMappedZone < kZoneBytes && !isFree(at, kMappingGranule));
  }
  const auto [first, end] = mappingsIn(address, size);
  require(first == end);
  memory->showAt(shadowOf(address));
  mappings_[address] = {std::move(memory)};
}

void VirtualMemory::unmap(Address address, std::uint64_t size) {
  requireGranules(size);
  const std::lock_guard lock(mutex_);
  for (auto [next, end] = mappingsIn(address, size); next != end; next = mappings_.erase(next)) {
    changeRights(next->first, next->second, {});
    changeHostAccess(next->first, next->second, CU_MEM_ACCESS_FLAGS_PROT_NONE);
    // Scratch pages take its place, for a kernel that has already looked the address up.
    replaceByScratch(shadowOf(next->first), next->second.memory->size(), PROT_READ | PROT_WRITE);
  }
}

void VirtualMemory::setAccess(Address address, std::uint64_t size, const CUmemAccessDesc& access) {
  const bool forHost = isHost(access.location);
  const std::lock_guard lock(mutex_);
  const auto [first, end] = mappingsIn(address, size);
  std::uint64_t mapped = 0;
  for (auto next = first; next != end; ++next) mapped += next->second.memory->size();
  require(size != 0 && mapped == size);
  for (auto next = first; next != end; ++next) {
    executive::AccessRights rights = next->second.rights;
    grant(rights, forHost ? 0 : access.location.id, access.flags);
    if (forHost) {
      changeHostAccess(next->first, next->second, access.flags);
    } else {
      changeRights(next->first, next->second, rights);
    }
  }
}

VirtualMemory::Mapping VirtualMemory::mappingAt(Address address) {
  const std::lock_guard lock(mutex_);
  const auto after = mappings_.upper_bound(address);
  require(after != mappings_.begin());
  const auto& [begin, mapping] = *std::prev(after);
  require(address - begin < mapping.memory->size());
  return mapping;
}

bool VirtualMemory::isFree(Address address, std::uint64_t size) const {
  if (address - kMappedZone > kZoneBytes - size) return false;
  const auto after = reservations_.lower_bound(address + size);
  return after == reservations_.begin() ||
         std::prev(after)->first + std::prev(after)->second <= address;
}

// Fails if the range cuts through a mapping.
std::pair<VirtualMemory::Mappings::iterator, VirtualMemory::Mappings::iterator>
VirtualMemory::mappingsIn(Address address, std::uint64_t size) {
  const auto boundaryAt = [&](Address at) {
    const auto next = mappings_.lower_bound(at);
    require(next == mappings_.begin() ||
            std::prev(next)->first + std::prev(next)->second.memory->size() <= at);
    return next;
  };
  require(address + size >= address);
  return {boundaryAt(address), boundaryAt(address + size)};
}

}  // namespace ocelot::runtime
