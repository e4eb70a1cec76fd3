#include "executive/texture/reader.h"

#include "executive/texture/cube.h"

namespace ocelot::texture {
namespace {

// The kinds of image that the hardware tells apart. It keeps a 1D array as a plane with one row.
Geometry familyOf(Geometry geometry) {
  switch (geometry) {
    case Geometry::Line:
    case Geometry::Planes: return Geometry::Plane;
    case Geometry::Cubes: return Geometry::Cube;
    default: return geometry;
  }
}

// The trilinear optimisation: near a whole level only that level is read.
std::int32_t sharpened(std::int32_t detail, std::int32_t slope) {
  if (slope == Sampler::kEvenSlope) return detail;
  const std::int32_t start = kOne / 2 * (slope - Sampler::kEvenSlope) / slope;
  const std::int32_t fraction = ((detail & (kOne - 1)) - start) * slope / Sampler::kEvenSlope;
  return (detail & -kOne) + std::clamp(fraction, 0, kOne);
}

// The three texels at a cube's corner share the weight of the missing fourth.
void spreadCorner(Quad& quad, unsigned corner) {
  auto& weights = quad.weights;
  if ((quad.involved >> corner & 1) != 0) quad.involved = 0b1111 ^ 1U << corner;
  const std::uint32_t missing = std::exchange(weights[corner], 0);
  const std::uint32_t third = shareOf(missing, kOne / 3);
  weights[corner ^ 1] += third;
  weights[corner ^ 2] += third;
  weights[corner ^ 3] += missing - 2 * third;
}

}  // namespace

bool canRead(Geometry instruction, bool hasIntegerCoordinates, Geometry image) {
  if (hasIntegerCoordinates && dimensionsOf(instruction) == 1) {
    return image == Geometry::Buffer || image == Geometry::Lines;
  }
  return familyOf(instruction) == familyOf(image);
}

Reader::Reader(const Descriptor& texture, std::span<const std::byte> bytes)
    : image_(texture.image),
      sampler_(texture.sampler),
      bytes_(bytes),
      first_(image_.level(0)),
      texelBytes_(image_.format.bytes()) {}

inline std::int32_t Reader::firstSliceOf(std::uint32_t layer) const {
  if (!isCube(image_.geometry))
    return static_cast<std::int32_t>(std::min(layer, image_.layers - 1));
  return static_cast<std::int32_t>(std::min(layer, image_.layers / kCubeFaces - 1) * kCubeFaces);
}

inline Reader::Place Reader::placeOf(const Request& request) const {
  const auto& [x, y, z] = request.point;
  const std::int32_t slice = firstSliceOf(request.layer);
  if (!isCube(image_.geometry)) {
    return {{sanitized(x), sanitized(y), sanitized(z)}, request.offset, slice};
  }
  const FacePoint point = facePointOf(projectOntoCube(request.point));
  return {{point.x, point.y}, {}, slice + static_cast<std::int32_t>(point.face)};
}

inline std::int32_t Reader::clampDetail(std::int32_t detail) const {
  const std::int32_t wanted = sharpened(detail + sampler_.bias, sampler_.blendSlope);
  const std::int32_t allowed =
      std::max(std::min(wanted, sampler_.highestDetail), sampler_.lowestDetail);
  const std::int32_t present =
      std::min(allowed, static_cast<std::int32_t>(image_.levels - 1) * kOne);
  return sampler_.linearLevels ? present : (present + kOne / 2) & -kOne;
}

[[gnu::always_inline]] inline Span Reader::unconfinedSpan(const Level& level, const Place& place,
                                                          unsigned axis, bool linear) const {
  const std::uint32_t size = level.size[axis];
  std::int64_t position =
      sampler_.normalized
          ? positionOfNormalized(place.point[axis], size, normalizedBits(image_, level, axis),
                                 sampler_.modes[axis])
          : positionOfTexels(place.point[axis]);
  position += std::int64_t{place.offset[axis]} << kPositionBits;
  return linear ? around(position) : nearestTo(position);
}

[[gnu::always_inline]] inline Span Reader::span(const Level& level, const Place& place,
                                                unsigned axis, bool linear) const {
  if (axis == 1 && image_.geometry == Geometry::Lines) return {};
  if (axis == 2 && image_.geometry != Geometry::Volume) return {{place.slice, place.slice}, 0};
  return confine(unconfinedSpan(level, place, axis, linear), level.size[axis],
                 sampler_.modes[axis]);
}

[[gnu::always_inline]] inline Texel Reader::load(const Level& level, std::int32_t x, std::int32_t y,
                                                 std::int32_t slice) {
  if ((x | y | slice) < 0) return sampler_.border;
  const std::uint64_t offset =
      level.offset + slice * level.slicePitch + y * level.pitch + std::uint64_t{texelBytes_} * x;
  if (offset + texelBytes_ <= bytes_.size()) return image_.format.load(bytes_.data() + offset);
  miss_ = image_.address + offset;
  return {};
}

[[gnu::always_inline]] inline void Reader::fill(Quad& quad, const Level& level, const Span& x,
                                                const Span& y, std::int32_t slice) {
  for (unsigned i = 0; i < 4; ++i) {
    quad.texels[i] = load(level, x.texels[i % 2], y.texels[i / 2], slice);
  }
}

std::optional<unsigned> Reader::fillSeamless(Quad& quad, const Level& level, const Place& place,
                                             std::uint32_t weight) {
  const Span x = unconfinedSpan(level, place, 0, true), y = unconfinedSpan(level, place, 1, true);
  const auto size = static_cast<std::int32_t>(level.size[0]);
  const std::uint32_t face = place.slice % kCubeFaces, firstFace = place.slice - face;
  splitWeight(quad, weight, x.fraction, y.fraction);
  std::optional<unsigned> corner;
  for (unsigned i = 0; i < 4; ++i) {
    FaceTexel at{face, x.texels[i % 2], y.texels[i / 2]};
    const bool xOutside = at.x < 0 || at.x >= size, yOutside = at.y < 0 || at.y >= size;
    if (xOutside && yOutside) {
      corner = i;
      quad.texels[i] = {};
      continue;
    }
    if (xOutside || yOutside) at = acrossEdge(at, size);
    quad.texels[i] = load(level, at.x, at.y, static_cast<std::int32_t>(firstFace + at.face));
  }
  return corner;
}

Quad* Reader::collect(Quad* quads, const Level& level, const Place& place, std::uint32_t weight) {
  const bool linear = sampler_.linear;
  if (linear && sampler_.seamless) {
    if (const auto corner = fillSeamless(*quads, level, place, weight))
      spreadCorner(*quads, *corner);
    return quads + 1;
  }
  const Span x = span(level, place, 0, linear), y = span(level, place, 1, linear);
  const Span z = span(level, place, 2, linear);
  const std::uint32_t front = shareOf(weight, kOne - z.fraction);
  const std::array shares{front, weight - front};
  for (unsigned i = 0; i < 2; ++i) {
    if (shares[i] == 0) continue;
    splitWeight(*quads, shares[i], x.fraction, y.fraction);
    fill(*quads++, level, x, y, z.texels[i]);
  }
  return quads;
}

Texel Reader::sample(const Request& request) {
  const Place place = placeOf(request);
  const std::uint32_t detail = image_.levels == 1 ? 0 : clampDetail(request.detail);
  const std::uint32_t index = detail / kOne, fraction = detail % kOne;
  const Level level = levelAt(index);
  if (!sampler_.linear && !sampler_.linearLevels) {
    const auto nearest = [&](unsigned axis) { return span(level, place, axis, false).texels[0]; };
    return image_.format.decode(load(level, nearest(0), nearest(1), nearest(2)));
  }
  std::array<Quad, 4> quads;
  Quad* end = collect(quads.data(), level, place, kOne - fraction);
  if (fraction != 0) end = collect(end, levelAt(index + 1), place, fraction);
  return filter(image_.format, {quads.data(), end});
}

Texel Reader::gather(const Request& request, unsigned channel) {
  const Place place = placeOf(request);
  Quad quad{};
  std::optional<unsigned> corner;
  if (sampler_.seamless) {
    corner = fillSeamless(quad, first_, place, 0);
  } else {
    fill(quad, first_, span(first_, place, 0, true), span(first_, place, 1, true), place.slice);
  }
  // Each goes through the filter by itself, which flushes subnormals.
  const auto valueAt = [&](unsigned tap) {
    quad.weights = {};
    quad.weights[tap] = kOne;
    quad.involved = 1U << tap;
    if (tap == corner) spreadCorner(quad, tap);
    return filter(image_.format, {&quad, 1})[channel];
  };
  return {valueAt(2), valueAt(3), valueAt(1), valueAt(0)};
}

Texel Reader::fetch(const Indices& at, std::uint32_t layer, std::optional<std::uint32_t> level) {
  if (level.value_or(0) >= image_.levels || first_.size[0] == 0) return {};
  const Level found = levelAt(level.value_or(0));
  Indices inside{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    inside[axis] =
        confine(at[axis], static_cast<std::int32_t>(found.size[axis]), AddressMode::Clamp);
  }
  if (!level && (inside != at || layer >= image_.layers)) return {};
  return image_.format.decode(load(found, inside[0], inside[1], inside[2] + firstSliceOf(layer)));
}

}  // namespace ocelot::texture
