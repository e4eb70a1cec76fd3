// Addresses and memory that the application obtains apart, and maps onto each other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/counted.h"
#include "runtime/memory/location.h"

namespace ocelot::runtime {

inline constexpr std::uint64_t kMappingGranule = std::uint64_t{2} << 20;

// What cuMemCreate makes. It lives while the application or a mapping holds it. Thread-safe.
class PhysicalMemory final : public Counted<PhysicalMemory, void*> {
 public:
  PhysicalMemory(std::uint64_t size, const CUmemAllocationProp& properties);
  // Memory that this process or another has exported.
  PhysicalMemory(int descriptor, int device);
  ~PhysicalMemory() override;

  std::uint64_t size() const { return size_; }
  const CUmemAllocationProp& properties() const { return properties_; }
  bool onHost() const { return properties_.location.type != CU_MEM_LOCATION_TYPE_DEVICE; }
  unsigned device() const { return onHost() ? 0 : properties_.location.id; }
  int exportDescriptor() const;
  // Makes the bytes appear at this host address too.
  void showAt(std::byte* place) const;

 private:
  void mapBytes();
  void unmapBytes() const;

  std::uint64_t size_;
  CUmemAllocationProp properties_;
  int descriptor_ = -1;
  void* bytes_ = nullptr;
  bool charged_ = false;
};

// Fails unless this describes memory on a device or the host.
void requireMappable(const CUmemAllocationProp& properties);

// Thread-safe.
class VirtualMemory {
 public:
  Address reserve(std::uint64_t size, std::uint64_t alignment, Address hint);
  void unreserve(Address address, std::uint64_t size);

  void map(Address address, std::uint64_t size, std::shared_ptr<PhysicalMemory> memory);
  void unmap(Address address, std::uint64_t size);
  void setAccess(Address address, std::uint64_t size, const CUmemAccessDesc& access);

  struct Mapping {
    std::shared_ptr<PhysicalMemory> memory;
    executive::AccessRights rights;
    CUmemAccess_flags hostAccess = CU_MEM_ACCESS_FLAGS_PROT_NONE;
  };
  Mapping mappingAt(Address address);

 private:
  using Mappings = std::map<Address, Mapping>;

  bool isFree(Address address, std::uint64_t size) const;
  std::pair<Mappings::iterator, Mappings::iterator> mappingsIn(Address address, std::uint64_t size);

  std::mutex mutex_;
  std::map<Address, std::uint64_t> reservations_;
  Mappings mappings_;
};

VirtualMemory& virtualMemory();

}  // namespace ocelot::runtime
