#include "executive/texture/surface.h"

namespace ocelot::texture {
// An access in two dimensions reaches the first slice of a volume, and the faces of a cube.
bool canAccess(Geometry instruction, Geometry image) {
  if (dimensionsOf(instruction) == 2) return dimensionsOf(image) >= 2;
  return !isCube(image) && dimensionsOf(instruction) == dimensionsOf(image);
}

std::optional<Address> addressInSurface(const Image& image, const SurfaceAccess& access,
                                        bool clamps) {
  const Level level = image.level(0);
  const std::int64_t rowBytes = std::int64_t{level.size[0]} * image.format.bytes();
  if (rowBytes < access.bytes) return std::nullopt;
  bool inside = true;
  const auto confined = [&inside](std::int64_t coordinate, std::int64_t count) {
    inside = inside && coordinate >= 0 && coordinate < count;
    return std::clamp<std::int64_t>(coordinate, 0, count - 1);
  };
  const std::int64_t column = confined(access.x / access.bytes, rowBytes / access.bytes);
  const std::int64_t row = confined(access.y, level.size[1]);
  const std::int64_t slice = image.geometry == Geometry::Volume
                                 ? confined(access.z, level.size[2])
                                 : confined(access.layer & 0xffff, image.layers);
  if (!inside && !clamps) return std::nullopt;
  return image.address + level.offset + slice * level.slicePitch + row * level.pitch +
         column * access.bytes;
}

}  // namespace ocelot::texture
