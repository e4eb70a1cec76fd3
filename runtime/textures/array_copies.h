// Copies that may have a CUDA array on either side.
#pragma once

#include "runtime/streams/region.h"

namespace ocelot::runtime {

struct ArrayRegion {
  Region region;
  Extent extent;
  std::uint64_t elementBytes;
};

// Fails for a handle that names no array.
ArrayRegion regionOf(CUarray array);
// Fails unless the box, which starts `x` bytes into a row, lies in the array.
Region boxInArray(CUarray array, std::uint64_t x, std::uint64_t y, std::uint64_t z,
                  const Extent& extent);

// The most general description, to which the others are reduced.
Copy copyFrom(const CUDA_MEMCPY3D& description);

}  // namespace ocelot::runtime
