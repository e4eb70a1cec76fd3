#include "executive/texture/cube.h"

#include "executive/semantics/approximate.h"

namespace ocelot::texture {
namespace {

struct Direction {
  unsigned axis;
  int sign;
};

struct Face {
  Direction x, y;
};

constexpr std::array<Face, kCubeFaces> kFaces{{{{2, -1}, {1, -1}},
                                               {{2, 1}, {1, -1}},
                                               {{0, 1}, {2, 1}},
                                               {{0, 1}, {2, -1}},
                                               {{0, 1}, {1, -1}},
                                               {{0, -1}, {1, -1}}}};

std::uint32_t faceAt(unsigned axis, bool negative) { return 2 * axis + (negative ? 1 : 0); }

}  // namespace

// The compiler does this step, with an approximate reciprocal.
Vector projectOntoCube(const Vector& direction) {
  const auto [x, y, z] = direction;
  float largest = 0;
  for (const float component : direction) largest = std::max(largest, std::abs(component));
  const float scale = semantics::onUnit<semantics::unit::reciprocal<semantics::kF32>>(largest);
  return {x * scale, y * scale, z * scale};
}

// A NaN loses to any number, and of equals the last wins.
unsigned majorAxis(const Vector& onCube) {
  const auto rank = [&](unsigned axis) {
    return std::isnan(onCube[axis]) ? -1 : std::abs(sanitized(onCube[axis]));
  };
  const unsigned axis = rank(1) >= rank(0) ? 1 : 0;
  return rank(2) >= rank(axis) ? 2 : axis;
}

FacePoint facePointOf(const Vector& onCube) {
  const unsigned axis = majorAxis(onCube);
  const std::uint32_t face = faceAt(axis, sanitized(onCube[axis]) < 0);
  const auto along = [&](Direction direction) {
    const double centred = std::clamp(sanitized(onCube[direction.axis]), -1.0F, 1.0F);
    // Cut off first, or the sum would round a tiny negative number up.
    return (static_cast<double>(floorOf(centred * direction.sign * 0x1p24)) * 0x1p-24 + 1) / 2;
  };
  return {face, along(kFaces[face].x), along(kFaces[face].y)};
}

// Works on the texel's centre in space, counted in half texels from the middle of the cube.
FaceTexel acrossEdge(const FaceTexel& texel, std::int32_t size) {
  const Face& from = kFaces[texel.face];
  std::array<std::int32_t, 3> centre{};
  centre[texel.face / 2] = texel.face % 2 == 0 ? size - 1 : 1 - size;
  centre[from.x.axis] = from.x.sign * (2 * texel.x + 1 - size);
  centre[from.y.axis] = from.y.sign * (2 * texel.y + 1 - size);
  const unsigned axis = std::abs(centre[from.x.axis]) > size ? from.x.axis : from.y.axis;
  const std::uint32_t face = faceAt(axis, centre[axis] < 0);
  const auto along = [&](Direction direction) {
    return (centre[direction.axis] * direction.sign + size - 1) / 2;
  };
  return {face, along(kFaces[face].x), along(kFaces[face].y)};
}

}  // namespace ocelot::texture
