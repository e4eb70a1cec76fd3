#pragma once

#include <cstdint>

namespace ocelot::executive {

// Which devices' kernels may use some memory: one bit for each device.
struct AccessRights {
  std::uint64_t readers = 0, writers = 0;

  static constexpr AccessRights everyDevice() { return {~std::uint64_t{0}, ~std::uint64_t{0}}; }
  static constexpr AccessRights only(unsigned device) { return {bitOf(device), bitOf(device)}; }

  bool mayRead(unsigned device) const { return (readers & bitOf(device)) != 0; }
  bool mayWrite(unsigned device) const { return (writers & bitOf(device)) != 0; }
  void set(unsigned device, bool reads, bool writes) {
    readers = reads ? readers | bitOf(device) : readers & ~bitOf(device);
    writers = writes ? writers | bitOf(device) : writers & ~bitOf(device);
  }

 private:
  static constexpr std::uint64_t bitOf(unsigned device) { return std::uint64_t{1} << device; }
};

}  // namespace ocelot::executive
