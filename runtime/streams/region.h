// Copies and fills, as operations on strided boxes of bytes.
#pragma once

#include <cstdint>
#include <memory>

#include "runtime/api.h"

namespace ocelot::runtime {

struct Extent {
  std::uint64_t width = 0;  // In bytes.
  std::uint64_t height = 1, depth = 1;

  bool empty() const { return width == 0 || height == 0 || depth == 0; }
  bool operator==(const Extent&) const = default;
};

// Where the call says that memory is.
enum class Place : std::uint8_t {
  Any,
  Host,
  Device,
  Private,  // The runtime's own bytes, at a host address. They count as device memory.
};

// One side of a copy: the address of its first byte, and the strides.
struct Region {
  Address address = 0;
  Place place = Place::Any;
  std::uint64_t pitch = 0, slicePitch = 0;
  std::shared_ptr<const void> owner;  // Keeps private bytes alive.

  // The region that starts `x` bytes, `y` rows and `z` slices further on.
  Region at(std::uint64_t x, std::uint64_t y, std::uint64_t z) const;
  // The distance from the box's first byte to just past its last; saturates.
  std::uint64_t span(const Extent& extent) const;
  bool operator==(const Region&) const = default;
};

struct Copy {
  Region destination, source;
  Extent extent;
  std::shared_ptr<const CUDA_MEMCPY3D> described;  // If it came in this form, to be read back.
};

struct Fill {
  Region destination;
  Extent extent;
  std::uint32_t value = 0;
  std::uint32_t elementBytes = 1;
};

// Do the work now. False if some of the device memory is no longer there.
bool perform(const Copy& copy);
bool perform(const Fill& fill);

}  // namespace ocelot::runtime
