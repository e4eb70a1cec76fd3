#pragma once

#include <cstdint>

#include "ocelot/trace/basics.h"

namespace ocelot::jit {

// The lanes of a vector. A warp is four of them.
inline constexpr unsigned kOctet = 8;
inline constexpr unsigned kOctets = kWarpSize / kOctet;

// How a value varies: within each `span` lanes, it rises by `stride` from lane to lane. Compiled
// code keeps only the first cell of each span, even if that lane is not running.
struct Shape {
  std::uint8_t span = 1;  // 1, kOctet or kWarpSize.
  std::int32_t stride = 0;

  bool isRegular() const { return span > 1; }
  bool isFlat() const { return isRegular() && stride == 0; }
  bool operator==(const Shape&) const = default;
};

inline constexpr Shape kIrregular{};
inline constexpr Shape kUniform{kWarpSize, 0};

// The most that holds of both.
constexpr Shape common(Shape a, Shape b) {
  if (a.span == 1 || b.span == 1 || a.stride != b.stride) return kIrregular;
  return a.span < b.span ? a : b;
}

}  // namespace ocelot::jit
