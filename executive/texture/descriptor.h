// What a texture or surface object is made of. All of it is plain data.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "executive/texture/format.h"
#include "ocelot/trace/basics.h"

namespace ocelot::texture {

// Of an image, or of the coordinates in an instruction. Only an image can be a Buffer.
enum class Geometry : std::uint8_t { Buffer, Line, Lines, Plane, Planes, Volume, Cube, Cubes };

constexpr bool isCube(Geometry geometry) {
  return geometry == Geometry::Cube || geometry == Geometry::Cubes;
}
constexpr bool isLayered(Geometry geometry) {
  return geometry == Geometry::Lines || geometry == Geometry::Planes || geometry == Geometry::Cubes;
}
// The number of coordinates, without the layer.
constexpr unsigned dimensionsOf(Geometry geometry) {
  if (geometry <= Geometry::Lines) return 1;
  return geometry <= Geometry::Planes ? 2 : 3;
}

inline constexpr std::uint32_t kCubeFaces = 6;

using Size = std::array<std::uint32_t, 3>;

// One mipmap level. A slice is a layer, a cube's face, or one step in a volume's depth.
struct Level {
  std::uint64_t offset;
  std::uint64_t pitch, slicePitch;
  Size size;
};

// The levels lie one after another, each with all its slices.
struct Image {
  static constexpr std::uint64_t kRowAlignment = 16;  // The widest access to a surface.

  Address address = 0;
  std::uint32_t pitch = 0;  // Of the first level. The others are as tight as they can be.
  Size size{1, 1, 1};
  std::uint32_t storedLayers = 1;  // A cube has six.
  Geometry geometry = Geometry::Plane;
  Format format;
  // The part that is visible.
  std::uint32_t firstLevel = 0, levels = 1;
  std::uint32_t firstLayer = 0, layers = 1;

  std::uint64_t tightPitch(std::uint64_t width) const {
    return (width * format.bytes() + kRowAlignment - 1) & ~(kRowAlignment - 1);
  }

  // Level number `levels` starts where the image ends.
  Level level(std::uint32_t index) const {
    Level level{0, pitch, std::uint64_t{pitch} * size[1], size};
    for (std::uint32_t i = 0; i < firstLevel + index; ++i) {
      level.offset += level.slicePitch * level.size[2] * storedLayers;
      for (std::uint32_t& side : level.size) side = std::max(side / 2, 1U);
      level.pitch = tightPitch(level.size[0]);
      level.slicePitch = level.pitch * level.size[1];
    }
    level.offset += firstLayer * level.slicePitch;
    return level;
  }
};

enum class AddressMode : std::uint8_t { Wrap, Clamp, Mirror, Border };

// Filter weights and levels of detail are fixed-point numbers.
inline constexpr unsigned kFractionBits = 8;
inline constexpr std::int32_t kOne = 1 << kFractionBits;

struct Sampler {
  static constexpr std::uint8_t kEvenSlope = 4;

  std::array<AddressMode, 3> modes{};
  bool normalized = false;
  bool linear = false, linearLevels = false;
  bool seamless = false;
  bool anisotropic = false;
  std::uint8_t blendSlope = kEvenSlope;  // How steeply one level gives way to the next.
  std::int32_t bias = 0, lowestDetail = 0, highestDetail = 0;
  Texel border{};  // As stored.
};

enum class ObjectKind : std::uint8_t { Texture, Surface };

struct Descriptor {
  ObjectKind kind = ObjectKind::Texture;
  Image image;
  Sampler sampler;
};

// What txq and suq answer about one of the three axes.
std::uint32_t querySize(const Descriptor& object, unsigned axis, std::uint32_t level);

}  // namespace ocelot::texture
