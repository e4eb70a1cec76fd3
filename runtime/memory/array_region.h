// The one place where a copy turns a CUDA array into a region.
#pragma once

#include "runtime/memory/region.h"

namespace ocelot::runtime {

struct ArrayRegion {
  Region region;
  Extent extent;
  std::uint64_t elementBytes;
};

// Fails for a handle that names no array.
ArrayRegion regionOf(CUarray array);

}  // namespace ocelot::runtime
