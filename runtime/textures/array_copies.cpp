#include "runtime/textures/array_copies.h"

#include "runtime/textures/array.h"

namespace ocelot::runtime {
namespace {

bool fits(std::uint64_t offset, std::uint64_t length, std::uint64_t limit) {
  return length <= limit && offset <= limit - length;
}

CUmemorytype typeOf(const CopySide& side) {
  if (side.array) return CU_MEMORYTYPE_ARRAY;
  if (side.place == Place::Any) return CU_MEMORYTYPE_UNIFIED;
  return side.place == Place::Host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
}

CopySide sideOf(CUmemorytype type, const void* host, CUdeviceptr device, CUarray array,
                std::uint64_t pitch, std::uint64_t rows) {
  switch (type) {
    case CU_MEMORYTYPE_ARRAY: return inArray(array);
    case CU_MEMORYTYPE_UNIFIED: return inMemory(device, Place::Any, pitch, rows);
    case CU_MEMORYTYPE_DEVICE: return inMemory(device, Place::Device, pitch, rows);
    case CU_MEMORYTYPE_HOST: return inMemory(addressOf(host), Place::Host, pitch, rows);
  }
  fail(CUDA_ERROR_INVALID_VALUE);
}

Region boxOf(const CopySide& side, const Extent& extent) {
  if (side.array) return boxInArray(*side.array, side.x, side.y, side.z, extent);
  const std::uint64_t pitch = side.pitch != 0 ? side.pitch : extent.width;
  const std::uint64_t rows = side.rows != 0 ? side.rows : extent.height;
  if (extent.height > 1 || extent.depth > 1) require(fits(side.x, extent.width, pitch));
  if (extent.depth > 1) require(fits(side.y, extent.height, rows));
  return Region{side.address, side.place, pitch, pitch * rows}.at(side.x, side.y, side.z);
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

CopySide sourceOf(const CUDA_MEMCPY3D& c) {
  return sideOf(c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, c.srcPitch, c.srcHeight)
      .at(c.srcXInBytes, c.srcY, c.srcZ);
}

CopySide destinationOf(const CUDA_MEMCPY3D& c) {
  return sideOf(c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, c.dstPitch, c.dstHeight)
      .at(c.dstXInBytes, c.dstY, c.dstZ);
}

CUDA_MEMCPY3D describeCopy(const CopySide& to, const CopySide& from, const Extent& extent) {
  return {.srcXInBytes = from.x,
          .srcY = from.y,
          .srcZ = from.z,
          .srcMemoryType = typeOf(from),
          .srcHost = pointerTo(from.address),
          .srcDevice = from.address,
          .srcArray = from.array.value_or(nullptr),
          .srcPitch = from.pitch,
          .srcHeight = from.rows,
          .dstXInBytes = to.x,
          .dstY = to.y,
          .dstZ = to.z,
          .dstMemoryType = typeOf(to),
          .dstHost = pointerTo(to.address),
          .dstDevice = to.address,
          .dstArray = to.array.value_or(nullptr),
          .dstPitch = to.pitch,
          .dstHeight = to.rows,
          .WidthInBytes = extent.width,
          .Height = extent.height,
          .Depth = extent.depth};
}

CUDA_MEMCPY3D describeCopy(const Copy& copy) {
  if (copy.described) return *copy.described;
  const Region &to = copy.destination, &from = copy.source;
  return describeCopy(inMemory(to.address, to.place, to.pitch),
                      inMemory(from.address, from.place, from.pitch), copy.extent);
}

Copy copyFrom(const CUDA_MEMCPY3D& c) {
  const Extent extent{c.WidthInBytes, c.Height, c.Depth};
  if (extent.empty()) return {.extent = extent};
  return {boxOf(destinationOf(c), extent), boxOf(sourceOf(c), extent), extent,
          std::make_shared<CUDA_MEMCPY3D>(c)};
}

}  // namespace ocelot::runtime
