#include "runtime/textures/array.h"

#include <algorithm>
#include <bit>

#include "runtime/contexts/context.h"
#include "runtime/memory/allocations.h"
#include "runtime/properties.h"
#include "runtime/textures/formats.h"

namespace ocelot::runtime {
namespace {

using texture::Geometry;
using texture::Image;
using Description = CUDA_ARRAY3D_DESCRIPTOR;

bool has(const Description& description, unsigned flags) {
  return (description.Flags & flags) != 0;
}

Geometry geometryOf(const Description& d) {
  const bool layered = has(d, CUDA_ARRAY3D_LAYERED);
  require(d.Width != 0 && (!layered || d.Depth != 0));
  if (has(d, CUDA_ARRAY3D_CUBEMAP)) {
    require(d.Width == d.Height && d.Depth % texture::kCubeFaces == 0);
    require(layered || d.Depth == texture::kCubeFaces);
    return layered ? Geometry::Cubes : Geometry::Cube;
  }
  if (layered) return d.Height == 0 ? Geometry::Lines : Geometry::Planes;
  if (d.Depth == 0) return d.Height == 0 ? Geometry::Line : Geometry::Plane;
  require(d.Height != 0);
  return Geometry::Volume;
}

// The device's limits for textures, and for surfaces, are each numbered in the order of the axes.
bool fitsLimits(const Description& d, Geometry geometry, bool mipmapped) {
  const auto within = [](CUdevice_attribute first, std::initializer_list<std::size_t> sizes) {
    int next = first;
    return std::ranges::all_of(sizes, [&next](std::size_t size) {
      return size <= deviceSize(static_cast<CUdevice_attribute>(next++));
    });
  };
#define WITHIN(limit, ...) within(CU_DEVICE_ATTRIBUTE_MAXIMUM_##limit, {__VA_ARGS__})
  const bool surface = has(d, CUDA_ARRAY3D_SURFACE_LDST);
  switch (geometry) {
    case Geometry::Line:
      return WITHIN(TEXTURE1D_WIDTH, d.Width) && (!surface || WITHIN(SURFACE1D_WIDTH, d.Width)) &&
             (!mipmapped || WITHIN(TEXTURE1D_MIPMAPPED_WIDTH, d.Width));
    case Geometry::Plane:
      return WITHIN(TEXTURE2D_WIDTH, d.Width, d.Height) &&
             (!mipmapped || WITHIN(TEXTURE2D_MIPMAPPED_WIDTH, d.Width, d.Height)) &&
             (!has(d, CUDA_ARRAY3D_TEXTURE_GATHER) ||
              WITHIN(TEXTURE2D_GATHER_WIDTH, d.Width, d.Height));
    case Geometry::Volume:
      return WITHIN(TEXTURE3D_WIDTH, d.Width, d.Height, d.Depth) ||
             (!surface && WITHIN(TEXTURE3D_WIDTH_ALTERNATE, d.Width, d.Height, d.Depth));
    case Geometry::Lines: return WITHIN(TEXTURE1D_LAYERED_WIDTH, d.Width, d.Depth);
    case Geometry::Planes: return WITHIN(TEXTURE2D_LAYERED_WIDTH, d.Width, d.Height, d.Depth);
    default: return WITHIN(TEXTURECUBEMAP_LAYERED_WIDTH, d.Width, d.Depth);
  }
#undef WITHIN
}

// With one level, and no memory yet.
Image imageOf(const Description& d, bool mipmapped) {
  if (has(d, CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) {
    failUnsupported("a sparse array, or one with deferred mapping,");
  }
  require(!has(d, ~unsigned{CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST |
                            CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_TEXTURE_GATHER}));
  Image image{.geometry = geometryOf(d), .format = formatOf({d.Format, d.NumChannels})};
  require(image.geometry == Geometry::Plane || !has(d, CUDA_ARRAY3D_TEXTURE_GATHER));
  require(fitsLimits(d, image.geometry, mipmapped));
  const auto side = [](std::size_t size) { return std::max(static_cast<std::uint32_t>(size), 1U); };
  const bool isVolume = image.geometry == Geometry::Volume;
  image.size = {side(d.Width), side(d.Height), isVolume ? side(d.Depth) : 1};
  image.storedLayers = image.layers = isVolume ? 1 : side(d.Depth);
  image.pitch = static_cast<std::uint32_t>(image.tightPitch(d.Width));
  return image;
}

void allocate(Image& image) {
  image.address = allocations().allocateArray(Context::current(), image.level(image.levels).offset);
}

void release(const Image& image) { allocations().free(image.address, {AllocationKind::Device}); }

}  // namespace

Image imageWithoutMemory(const Description& description, unsigned levels) {
  Image image = imageOf(description, true);
  image.levels = std::clamp<unsigned>(levels, 1, std::bit_width(std::ranges::max(image.size)));
  return image;
}

CUarray Array::create(const Description& description) {
  Image image = imageOf(description, false);
  allocate(image);
  return makePublished(&Context::current(), description, image, false)->handle();
}

std::shared_ptr<Array> Array::layer(unsigned index) const {
  Description description = description_;
  description.Depth = 0;
  description.Flags &= ~unsigned{CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP};
  Image image = image_;
  image.address += index * image_.level(0).slicePitch;
  image.geometry = geometryOf(description);
  image.storedLayers = image.layers = 1;
  return makeListed(description, image, true);
}

void Array::destroy() {
  if (isLevel_) return;
  release(image_);
  retire();
}

CUmipmappedArray MipmappedArray::create(const Description& description, unsigned levels) {
  Image image = imageWithoutMemory(description, levels);
  allocate(image);
  return makePublished(&Context::current(), description, image)->handle();
}

MipmappedArray::MipmappedArray(Description description, const Image& image) : image_(image) {
  for (std::uint32_t index = 0; index < image.levels; ++index) {
    const texture::Level level = image.level(index);
    Image part = image;
    part.address += level.offset;
    part.pitch = static_cast<std::uint32_t>(level.pitch);
    part.size = level.size;
    part.levels = 1;
    description.Width = level.size[0];
    if (description.Height != 0) description.Height = level.size[1];
    if (image.geometry == Geometry::Volume) description.Depth = level.size[2];
    levels_.push_back(Array::makeListed(description, part, true));
  }
}

CUarray MipmappedArray::level(unsigned index) const {
  require(index < levels_.size());
  return levels_[index]->handle();
}

void MipmappedArray::destroy() {
  release(image_);
  retire();
}

}  // namespace ocelot::runtime
