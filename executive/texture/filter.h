// The arithmetic of the texture unit's filter.
#pragma once

#include <span>

#include "executive/texture/descriptor.h"

namespace ocelot::texture {

// The filter takes four texels at a time: (x, y), (x + 1, y), (x, y + 1) and (x + 1, y + 1).
struct Quad {
  std::array<std::uint32_t, 4> weights;
  std::array<Texel, 4> texels;  // As stored.
  // A bit for each texel whose weight was not 0 before rounding. If infinite or NaN, it counts.
  unsigned involved;
};

// Of the largest single in a quad.
inline constexpr int kSingleKeptBits = 28;

// A fraction of a weight, rounded.
constexpr std::uint32_t shareOf(std::uint32_t weight, std::uint32_t fraction) {
  return (weight * fraction + kOne / 2) >> kFractionBits;
}

// Weights have eight bits and always add up: of each pair one is rounded, and one gets the rest.
inline void splitWeight(Quad& quad, std::uint32_t weight, std::uint32_t x, std::uint32_t y) {
  const std::uint32_t right = shareOf(weight, x), left = weight - right;
  const std::uint32_t first = shareOf(left, kOne - y), last = shareOf(right, y);
  quad.weights = {first, right - last, left - first, last};
  quad.involved = (x != 0 ? 0b1111 : 0b0101) & (y != 0 ? 0b1111 : 0b0011);
}

// The weights of all the quads add up to kOne.
Texel filter(Format format, std::span<const Quad> quads);

}  // namespace ocelot::texture
