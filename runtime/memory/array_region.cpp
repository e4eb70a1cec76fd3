#include "runtime/memory/array_region.h"

#include "runtime/textures/array.h"

namespace ocelot::runtime {

ArrayRegion regionOf(CUarray array) {
  const texture::Image image = Array::of(array)->image();
  const texture::Level level = image.level(0);
  const std::uint64_t elementBytes = image.format.bytes();
  return {
      {image.address, Place::Device, level.pitch, level.slicePitch},
      {level.size[0] * elementBytes, level.size[1], std::uint64_t{level.size[2]} * image.layers},
      elementBytes};
}

}  // namespace ocelot::runtime
