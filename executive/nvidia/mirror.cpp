#include "executive/nvidia/mirror.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace ocelot::nvidia {
namespace {

using executive::alignUp;
using executive::kDeviceZone;
using executive::kHostPageSize;
using executive::kHostVisibleZone;

// The least that a GPU maps.
constexpr std::uint64_t kGranule = 2 << 20;
constexpr Address kReservedEnd = kHostVisibleZone - executive::kGigabyte;
constexpr std::uint64_t kChunk = 4 << 20;

std::vector<Allocation> liveAllocations(const MemoryMap& memory) {
  std::vector<Allocation> live;
  for (auto next = memory.after(0); next; next = memory.after(next->address)) {
    if (!next->freed && next->size != 0) live.push_back(*next);
  }
  return live;
}

// The driver reserves a range in the host's address space too. It notes what is taken there when it
// starts, so the range, with some room around it, must be free by then.
const Driver& startWithOurAddresses() {
  constexpr Address kFreed = kDeviceZone - executive::kGigabyte;
  munmap(reinterpret_cast<void*>(kFreed), kHostVisibleZone - kFreed);
  try {
    const Driver& driver = Driver::get();
    driver.enter();
    CUdeviceptr reserved = 0;
    driver.check(
        driver.cuMemAddressReserve(&reserved, kReservedEnd - kDeviceZone, 0, kDeviceZone, 0),
        "reserve addresses");
    if (reserved == kDeviceZone) return driver;
    throw Error(fmt::format("NVIDIA's driver reserved addresses from {:#x}, not {:#x}", reserved,
                            kDeviceZone));
  } catch (const Error&) {
    static_cast<void>(executive::mapFixed(kFreed, kHostVisibleZone - kFreed, false).release());
    throw;
  }
}

}  // namespace

void Replica::upload(const std::byte* host) {
  const Driver& driver = Driver::get();
  const bool isNew = common_.empty();
  common_.resize(size_);
  for (std::uint64_t at = 0; at < size_; at += kChunk) {
    const std::uint64_t length = std::min(kChunk, size_ - at);
    if (!isNew && std::memcmp(&common_[at], host + at, length) == 0) continue;
    std::memcpy(&common_[at], host + at, length);
    driver.check(driver.cuMemcpyHtoD(onGpu_ + at, &common_[at], length), "copy to the GPU");
  }
}

void Replica::download(std::byte* host) {
  const Driver& driver = Driver::get();
  std::vector<std::byte> now(std::min(kChunk, size_));
  for (std::uint64_t at = 0; at < size_; at += kChunk) {
    const std::uint64_t length = std::min(kChunk, size_ - at);
    driver.check(driver.cuMemcpyDtoH(now.data(), onGpu_ + at, length), "copy from the GPU");
    if (std::memcmp(now.data(), &common_[at], length) == 0) continue;
    for (std::uint64_t i = 0; i < length; ++i) {
      if (now[i] != common_[at + i]) host[at + i] = common_[at + i] = now[i];
    }
  }
}

Mirror::Mirror(executive::DeviceMemory& memory)
    : driver_(startWithOurAddresses()), memory_(memory) {}

void Mirror::back(const std::set<Address>& wanted) {
  std::erase_if(granules_, [&](Address granule) {
    return !wanted.contains(granule) && driver_.cuMemUnmap(granule, kGranule) == CUDA_SUCCESS;
  });
  constexpr CUmemLocation kGpu{CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = kGpu};
  const CUmemAccessDesc access{kGpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  for (const Address granule : wanted) {
    if (granules_.contains(granule)) continue;
    CUmemGenericAllocationHandle handle = 0;
    driver_.check(driver_.cuMemCreate(&handle, kGranule, &properties, 0), "allocate memory");
    const CUresult mapped = driver_.cuMemMap(granule, kGranule, 0, handle, 0);
    driver_.cuMemRelease(handle);
    driver_.check(mapped, "map memory");
    granules_.insert(granule);
    driver_.check(driver_.cuMemSetAccess(granule, kGranule, &access, 1), "map memory");
  }
}

void Mirror::shareHostMemory(Address begin, Address end) {
  driver_.check(driver_.cuMemHostRegister(reinterpret_cast<void*>(begin), end - begin,
                                          CU_MEMHOSTREGISTER_DEVICEMAP),
                "pin host memory");
  registered_.push_back(begin);
}

// Only pages that are free are taken, so a checkpoint cannot name the host's own memory.
void Mirror::moveDisplacedIn() {
  Address mappedEnd = 0;
  for (const auto& [address, bytes] : displaced_) {
    const Address begin = std::max(address / kHostPageSize * kHostPageSize, mappedEnd);
    mappedEnd = alignUp(address + bytes.size(), kHostPageSize);
    try {
      if (begin < mappedEnd)
        borrowedPages_.push_back(executive::mapFixed(begin, mappedEnd - begin, true));
    } catch (const Error&) {
      throw Error(fmt::format(
          "its registered memory lay at {:#x}, which is not free in this process", address));
    }
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(address));
  }
}

void Mirror::releaseHostMemory() {
  for (const Address address : std::exchange(registered_, {}))
    driver_.cuMemHostUnregister(reinterpret_cast<void*>(address));
  displaced_.clear();
  borrowedPages_.clear();
}

void Mirror::upload() {
  std::map<Address, Held> held;
  std::set<Address> granules;
  std::vector<std::pair<Address, Address>> hostPages;  // Ranges that share one are pinned together.
  for (const Allocation& allocation : liveAllocations(memory_)) {
    const Address begin = allocation.address, end = begin + allocation.size;
    std::byte* const bytes = memory_.resolve(begin, allocation.size);
    if (bytes == nullptr || allocation.kind == AllocationKind::Constant) continue;
    if (begin >= kDeviceZone && end <= kHostVisibleZone) {
      for (Address granule = begin / kGranule * kGranule; granule < end; granule += kGranule)
        granules.insert(granule);
      auto known = held_.extract(begin);
      const bool isSame = known && known.mapped().replica.size() == allocation.size;
      held.emplace(
          begin, Held{isSame ? std::move(known.mapped().replica) : Replica(begin, allocation.size),
                      bytes});
      continue;
    }
    if (reinterpret_cast<Address>(bytes) != begin)
      displaced_.push_back({begin, {bytes, allocation.size}});
    if (hostPages.empty() || begin > hostPages.back().second)
      hostPages.emplace_back(begin / kHostPageSize * kHostPageSize, 0);
    hostPages.back().second = alignUp(end, kHostPageSize);
  }
  moveDisplacedIn();
  for (const auto& [begin, end] : hostPages) shareHostMemory(begin, end);
  held_.clear();
  back(granules);
  for (auto& [address, buffer] : held) buffer.replica.upload(buffer.bytes);
  held_ = std::move(held);
}

void Mirror::download() {
  for (auto& [address, buffer] : held_) buffer.replica.download(buffer.bytes);
  for (const auto& [address, bytes] : displaced_) {
    std::memcpy(bytes.data(), reinterpret_cast<const void*>(address), bytes.size());
  }
}

}  // namespace ocelot::nvidia
