#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace ocelot::semantics {

// fraction * scale + offset, rounded down, while the host rounds to nearest. The fraction must be
// from 0 to 1, and 1 <= scale <= offset / 2: then the offset less the result is exact.
inline float quantiseDown(float fraction, float scale, float offset) {
  const float nearest = std::fma(fraction, scale, offset);
  const bool roundedUp = std::fma(fraction, scale, offset - nearest) < 0;
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(nearest) - roundedUp);
}

}  // namespace ocelot::semantics
