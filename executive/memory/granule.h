#pragma once

#include <cstdint>

namespace ocelot::executive {

// A GPU pads each allocation to a multiple of this, and does not notice accesses in the padding.
inline constexpr std::uint64_t kAllocationGranule = 512;

}  // namespace ocelot::executive
