// The state of global memory, for each allocation.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "ocelot/trace/access_events.h"
#include "ocelot/trace/allocations.h"
#include "trace/init_checker/shadow_bytes.h"

namespace ocelot::trace::init {

// The host's stores cannot be seen, but the system knows which pages have never been touched.
class UntouchedPages {
 public:
  explicit UntouchedPages(const Allocation& allocation);

  // The lanes that are the first to touch their page, which they then have.
  LaneMask touch(const AccessEvent& event);

 private:
  bool isUntouched(std::uint64_t page);

  std::uint64_t firstPage_;
  ShadowBytes touched_;  // With a page for a byte.
};

struct Region {
  explicit Region(const Allocation& made);

  bool isHostVisible() const { return pages != nullptr; }
  void spoil(std::uint64_t copiesToHost) {
    if (spoiledAt != copiesToHost + 1) spoiledAt = copiesToHost + 1;
  }

  Address address;
  std::unique_ptr<UntouchedPages>
      pages;  // Pinned and managed memory has these in place of `bytes`.
  ShadowBytes bytes;
  Allocation allocation;
  std::uint64_t kinship;  // The same for allocations that one place in the program makes.
  // How many copies to the host there had been when a computed value was last stored here, plus 1.
  std::atomic<std::uint64_t> spoiledAt = 0;
};

// Thread-safe. What has no region counts as defined: arrays, constants and the host's own memory.
class GlobalShadow {
 public:
  GlobalShadow() = default;
  GlobalShadow(const GlobalShadow&) = delete;
  GlobalShadow& operator=(const GlobalShadow&) = delete;
  ~GlobalShadow();

  void add(const Allocation& allocation, bool startsDefined);
  std::shared_ptr<Region> remove(Address address);
  // Kernels use regions without a lock, so those that are removed are kept for a while.
  void launchBegins();
  void launchEnds();

  // For a kernel, during one event.
  Region* at(Address address) const {
    if (address >> kAddressBits != 0) return nullptr;
    const Table* const table = tables_[address >> kTableBits].load(std::memory_order_acquire);
    return table != nullptr ? (*table)[indexOf(address)].load(std::memory_order_acquire) : nullptr;
  }
  // For the host.
  std::shared_ptr<Region> share(Address address) const;

 private:
  // No two allocations of a device share a granule.
  static constexpr unsigned kGranuleBits = 16, kTableBits = 31, kAddressBits = 47;
  using Table = std::array<std::atomic<Region*>, std::size_t{1} << (kTableBits - kGranuleBits)>;

  static std::size_t indexOf(Address address) {
    return (address & lowBits(kTableBits)) >> kGranuleBits;
  }
  void point(const Allocation& allocation, Region* region);

  std::array<std::atomic<Table*>, std::size_t{1} << (kAddressBits - kTableBits)> tables_{};
  mutable std::mutex mutex_;
  std::map<Address, std::shared_ptr<Region>> regions_;
  std::deque<std::shared_ptr<Region>> removed_;
  std::uint64_t removedBytes_ = 0;
  unsigned launches_ = 0;
};

}  // namespace ocelot::trace::init
