// From one coordinate to the texels on either side of it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "executive/texture/descriptor.h"

namespace ocelot::texture {

using Vector = std::array<float, 3>;

// The texture unit reads NaN and subnormal operands as 0.
inline float sanitized(float value) {
  return std::abs(value) >= std::numeric_limits<float>::min() ? value : 0;
}

// Rounds down a number that is known to fit.
inline std::int64_t floorOf(double value) {
  const auto whole = static_cast<std::int64_t>(value);
  return whole - static_cast<std::int64_t>(value < static_cast<double>(whole));
}

// A position on an axis counts steps of half a filter weight from the start of the first texel.
inline constexpr unsigned kPositionBits = kFractionBits + 1;

inline std::int64_t positionOfTexels(double coordinate) {
  return floorOf(std::clamp(coordinate, -0x1p24, 0x1p24) * (1 << kPositionBits));
}

// A normalised coordinate is cut off after this many bits, before it is scaled. The first two axes
// go by the longest side. A plain line or plane has fewer bits than its size would call for.
inline unsigned normalizedBits(const Image& image, const Level& level, unsigned axis) {
  const std::uint32_t size = axis == 2 ? level.size[2] : std::ranges::max(level.size);
  if (size <= 1U << 13) return 21;
  const bool plain = image.firstLevel + image.levels == 1 &&
                     (image.geometry == Geometry::Line || image.geometry == Geometry::Plane);
  return size <= 1U << (plain ? 16 : 14) ? 22 : 23;
}

inline bool repeats(AddressMode mode) {
  return mode == AddressMode::Wrap || mode == AddressMode::Mirror;
}

inline std::int64_t positionOfNormalized(double coordinate, std::uint32_t size, unsigned bits,
                                         AddressMode mode) {
  const double limit = repeats(mode) ? 0x1p24 : 64;
  std::int64_t fixed = floorOf(std::clamp(coordinate, -limit, limit) * (1 << bits));
  if (repeats(mode)) fixed &= (std::int64_t{2} << bits) - 1;
  return fixed * size >> (bits - kPositionBits);
}

// Two neighbouring texels, and the weight of the second.
struct Span {
  static constexpr std::int32_t kBorder = -1;

  std::array<std::int32_t, 2> texels;
  std::uint32_t fraction;
};

inline Span nearestTo(std::int64_t position) {
  const auto texel = static_cast<std::int32_t>(position >> kPositionBits);
  return {{texel, texel}, 0};
}

// In filter weights, from the centre of the first texel.
template <class Integer>
Integer fromCentre(Integer position) {
  return ((position + 1) >> 1) - kOne / 2;
}

inline Span around(std::int64_t position) {
  const std::int64_t centred = fromCentre(position);
  const auto texel = static_cast<std::int32_t>(centred >> kFractionBits);
  return {{texel, texel + 1}, static_cast<std::uint32_t>(centred & (kOne - 1))};
}

inline std::int32_t confine(std::int32_t texel, std::int32_t size, AddressMode mode) {
  if (texel >= 0 && texel < size) return texel;
  if (mode == AddressMode::Border) return Span::kBorder;
  if (mode == AddressMode::Clamp) return texel < 0 ? 0 : size - 1;
  const std::int32_t period = mode == AddressMode::Wrap ? size : 2 * size;
  const std::int32_t phase = (texel % period + period) % period;
  return phase < size ? phase : period - 1 - phase;
}

inline Span confine(const Span& span, std::uint32_t size, AddressMode mode) {
  const std::int32_t first = confine(span.texels[0], static_cast<std::int32_t>(size), mode);
  const std::int32_t second = confine(span.texels[1], static_cast<std::int32_t>(size), mode);
  return {{first, second}, mode == AddressMode::Clamp && first == second ? 0 : span.fraction};
}

}  // namespace ocelot::texture
