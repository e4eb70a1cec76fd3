#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "executive/hooks.h"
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
  bool readOnly = false;
  AllocationOrigin origin{};
};

// The one address space that all devices of a process share. Only one may exist at a time.
// Thread-safe. Tells the hooks of every allocation and release.
class DeviceMemory final : public MemoryMap {
 public:
  // Reserves the arena, or throws Error.
  explicit DeviceMemory(const Hooks& hooks);
  ~DeviceMemory() override;

  // Zeroed memory, aligned to at least 512 bytes; nothing if the host cannot back it.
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

  struct Extent {
    Address address;
    std::uint64_t size;
    AllocationKind kind;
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

  std::uint64_t capacity() const;  // What the host can back.
  std::uint64_t used() const;
  const PageTable& pages() const { return pages_; }

  std::optional<Allocation> atOrBefore(Address address) const override;
  std::optional<Allocation> after(Address address) const override;
  bool isDeviceAddress(Address address) const override;

 private:
  struct State;
  PageTable pages_;
  std::unique_ptr<State> state_;
};

}  // namespace ocelot::executive
