#include "executive/texture/descriptor.h"

namespace ocelot::texture {

std::uint32_t querySize(const Descriptor& object, unsigned axis, std::uint32_t level) {
  const Image& image = object.image;
  if (level >= image.levels) return 0;
  const bool isSurface = object.kind == ObjectKind::Surface;
  Size size = image.level(level).size;
  switch (image.geometry) {
    case Geometry::Buffer: size = {size[0], 0, 0}; break;
    case Geometry::Line: size = {size[0], isSurface ? 0U : 1U, 0}; break;
    case Geometry::Lines: size = {size[0], image.layers, 0}; break;
    case Geometry::Plane: size[2] = 0; break;
    case Geometry::Planes: size[2] = image.layers; break;
    case Geometry::Volume: break;
    case Geometry::Cube: size[2] = isSurface ? kCubeFaces : 0; break;
    case Geometry::Cubes: size[2] = image.layers / (isSurface ? 1 : kCubeFaces); break;
  }
  return size[axis];
}

}  // namespace ocelot::texture
