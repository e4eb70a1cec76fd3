#include "runtime/textures/array_copies.h"

#include "runtime/textures/array.h"

namespace ocelot::runtime {
namespace {

struct Side {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  std::uint64_t x, y, z, pitch, height;
};

bool fits(std::uint64_t offset, std::uint64_t length, std::uint64_t limit) {
  return length <= limit && offset <= limit - length;
}

Region regionFrom(const Side& side, const Extent& extent) {
  Region region{side.device, Place::Any, side.pitch, side.pitch * side.height};
  switch (side.type) {
    case CU_MEMORYTYPE_ARRAY: return boxInArray(side.array, side.x, side.y, side.z, extent);
    case CU_MEMORYTYPE_UNIFIED: break;
    case CU_MEMORYTYPE_DEVICE: region.place = Place::Device; break;
    case CU_MEMORYTYPE_HOST:
      region.address = addressOf(side.host);
      region.place = Place::Host;
      break;
    default: fail(CUDA_ERROR_INVALID_VALUE);
  }
  if (extent.height > 1 || extent.depth > 1) require(fits(side.x, extent.width, side.pitch));
  if (extent.depth > 1) require(fits(side.y, extent.height, side.height));
  return region.at(side.x, side.y, side.z);
}

}  // namespace

ArrayRegion regionOf(CUarray array) {
  const texture::Image image = Array::of(array)->image();
  const texture::Level level = image.level(0);
  const std::uint64_t elementBytes = image.format.bytes();
  return {
      {image.address, Place::Device, level.pitch, level.slicePitch},
      {level.size[0] * elementBytes, level.size[1], std::uint64_t{level.size[2]} * image.layers},
      elementBytes};
}

Region boxInArray(CUarray handle, std::uint64_t x, std::uint64_t y, std::uint64_t z,
                  const Extent& extent) {
  const ArrayRegion array = regionOf(handle);
  require(fits(x, extent.width, array.extent.width) &&
          fits(y, extent.height, array.extent.height) && fits(z, extent.depth, array.extent.depth));
  return array.region.at(x, y, z);
}

Copy copyFrom(const CUDA_MEMCPY3D& c) {
  const Extent extent{c.WidthInBytes, c.Height, c.Depth};
  if (extent.empty()) return {.extent = extent};
  const Side destination{c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, c.dstXInBytes,
                         c.dstY,          c.dstZ,    c.dstPitch,  c.dstHeight};
  const Side source{c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, c.srcXInBytes,
                    c.srcY,          c.srcZ,    c.srcPitch,  c.srcHeight};
  return {regionFrom(destination, extent), regionFrom(source, extent), extent};
}

}  // namespace ocelot::runtime
