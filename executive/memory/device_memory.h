#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "executive/hooks.h"
#include "executive/memory/access_rights.h"
#include "executive/memory/page_table.h"
#include "ocelot/trace/allocations.h"

namespace ocelot::executive {

struct AllocationRequest {
  std::uint64_t size = 0;
  AllocationKind kind = AllocationKind::Device;
  std::string name;
  HostStack stack;
  std::byte* storage = nullptr;    // If set, the caller's bytes back the allocation, as they are.
  std::optional<Address> address;  // In the mapped zone, where the caller has chosen a free range.
  unsigned device = 0;             // It counts against this one's memory, unless `storage` is set.
  // If not set: the device and its peers, or every device for pinned and managed memory.
  std::optional<AccessRights> rights;
  AllocationOrigin origin{};
};

// The one address space that all devices of a process share. Only one may exist at a time.
// Thread-safe. Tells the hooks of every allocation and release.
class DeviceMemory final : public MemoryMap {
 public:
  // Reserves the arena, or throws Error. With a capacity of 0 the devices divide the host's memory.
  explicit DeviceMemory(const Hooks& hooks, unsigned devices = 1, std::uint64_t capacity = 0);
  ~DeviceMemory() override;

  // Zeroed memory, aligned to at least 512 bytes; nothing if there is no room.
  std::optional<Address> allocate(AllocationRequest request);
  // Allocates at `request.address`, which nobody has checked. Registered memory gets storage of its
  // own. False if the range is taken, or is not where memory of that kind can be.
  bool place(AllocationRequest request);
  // The next allocations will lie above all live ones, and above these addresses in their zones.
  void allocateAbove(std::span<const Address> addresses);
  // Lets kernels use a range of host memory. False if it overlaps an allocation.
  bool registerHost(Address address, std::uint64_t size, HostStack stack);
  // Frees or unregisters. False unless a live allocation starts at `address`.
  bool release(Address address, HostStack stack = {});

  // These two hold for live memory and for what is allocated later, and for running kernels too.
  void setPeerAccess(unsigned device, unsigned peer, bool allowed);
  void setRights(Address address, AccessRights rights);
  // Copies an allocation's bytes to whole pages that other processes share, which back it from
  // then on. Nothing may be writing to it.
  void moveStorage(Address address, Mapping storage);

  struct Extent {
    Address address;
    std::uint64_t size;
    AllocationKind kind;
    unsigned device;
    AccessRights rights;
  };
  // The live allocation that contains `address`.
  std::optional<Extent> find(Address address) const;
  // Where the bytes are kept, or null unless the whole range lies in one live allocation,
  // or in neighbours in the mapped zone.
  std::byte* resolve(Address address, std::uint64_t size) const;

  // While a pin exists, storage that `resolve` or the page table gave stays mapped, even if freed.
  class Pin {
   public:
    explicit Pin(DeviceMemory& memory);

   private:
    std::shared_ptr<const void> epoch_;
  };

  std::uint64_t capacity() const;  // Of each device.
  std::uint64_t used(unsigned device = 0) const;
  // Accounts for device memory whose storage the caller keeps. False if there is no room.
  bool charge(unsigned device, std::uint64_t bytes);
  void refund(unsigned device, std::uint64_t bytes);
  // What a device's kernels can reach.
  const PageTable& pages(unsigned device) const { return pages_[device]; }

  std::optional<Allocation> atOrBefore(Address address) const override;
  std::optional<Allocation> after(Address address) const override;
  bool isDeviceAddress(Address address) const override;

 private:
  struct State;
  std::vector<PageTable> pages_;
  std::unique_ptr<State> state_;
};

}  // namespace ocelot::executive
