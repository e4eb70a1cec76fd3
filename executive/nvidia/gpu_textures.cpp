#include "executive/nvidia/gpu_textures.h"

#include <cstring>
#include <utility>

#include "executive/nvidia/array_formats.h"
#include "executive/texture/detail.h"

namespace ocelot::nvidia {
namespace {

using texture::Encoding;
using texture::Format;
using texture::Geometry;
using texture::Image;
using texture::ObjectTable;

template <class Name>
Name required(const std::optional<Name>& formatName) {
  if (!formatName) throw Error("a texture or surface has a format that the GPU lacks");
  return *formatName;
}

// With what a view hides. A GPU measures gradients on the first level of all.
Image wholeOf(Image image) {
  image.levels += std::exchange(image.firstLevel, 0);
  image.firstLayer = 0;
  image.layers = image.storedLayers;
  return image;
}

// A texture's flags then say how it is read.
Format asStored(Format format) {
  if (format.bits == Format::kPackedBits || format.encoding == Encoding::Float ||
      format.isInteger())
    return format;
  format.encoding =
      format.encoding == Encoding::SignedNormalized ? Encoding::Signed : Encoding::Unsigned;
  return format;
}

CUDA_TEXTURE_DESC samplingOf(const texture::Sampler& sampler, Format format) {
  const auto filter = [](bool linear) {
    return linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  };
  const auto detail = [](std::int32_t fixed) { return static_cast<float>(fixed) / texture::kOne; };
  CUDA_TEXTURE_DESC sampling{.filterMode = filter(sampler.linear),
                             .mipmapFilterMode = filter(sampler.linearLevels),
                             .mipmapLevelBias = requestedBias(sampler),
                             .minMipmapLevelClamp = detail(sampler.lowestDetail),
                             .maxMipmapLevelClamp = detail(sampler.highestDetail)};
  for (unsigned axis = 0; axis < sampler.modes.size(); ++axis) {
    sampling.addressMode[axis] = static_cast<CUaddress_mode>(sampler.modes[axis]);
  }
  // The slopes 6, 7 and 8 come with an anisotropy of 2, 4 and 8.
  if (sampler.anisotropic) sampling.maxAnisotropy = 2U << std::max(sampler.blendSlope - 6, 0);
  if (sampler.blendSlope == texture::Sampler::kEvenSlope)
    sampling.flags |= CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
  if (format.isInteger()) sampling.flags |= CU_TRSF_READ_AS_INTEGER;
  if (format.encoding == Encoding::Srgb) sampling.flags |= CU_TRSF_SRGB;
  if (sampler.normalized) sampling.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  if (sampler.seamless) sampling.flags |= CU_TRSF_SEAMLESS_CUBEMAP;
  const texture::Texel border = format.loaded().decode(sampler.border);
  std::memcpy(sampling.borderColor, border.data(), sizeof border);
  return sampling;
}

CUDA_ARRAY3D_DESCRIPTOR shapeOf(const Image& image, unsigned flags) {
  const texture::Size size = image.size;
  const NamedFormat format = required(nameOf(image.format));
  if (isLayered(image.geometry)) flags |= CUDA_ARRAY3D_LAYERED;
  if (isCube(image.geometry)) flags |= CUDA_ARRAY3D_CUBEMAP;
  const bool isFlat = image.geometry == Geometry::Line || image.geometry == Geometry::Plane;
  return {.Width = size[0],
          .Height = dimensionsOf(image.geometry) == 1 ? 0 : size[1],
          .Depth = isFlat ? 0 : size[2] * image.layers,
          .Format = format.name,
          .NumChannels = format.channels,
          .Flags = flags};
}

std::optional<CUDA_RESOURCE_VIEW_DESC> viewOf(const Image& image) {
  if (image.firstLevel == 0 && image.layers == image.storedLayers) return std::nullopt;
  const CUDA_ARRAY3D_DESCRIPTOR shape = shapeOf(wholeOf(image), 0);
  const std::uint32_t slices = isCube(image.geometry) ? texture::kCubeFaces : 1;
  return CUDA_RESOURCE_VIEW_DESC{required(viewNameOf(image.format)),
                                 shape.Width,
                                 shape.Height,
                                 shape.Depth,
                                 image.firstLevel,
                                 image.firstLevel + image.levels - 1,
                                 image.firstLayer,
                                 image.firstLayer + image.layers / slices - 1};
}

// An object may outlive its memory, as long as no kernel uses it.
bool hasMemory(const Image& image, executive::DeviceMemory& memory) {
  if (image.geometry == Geometry::Buffer) return memory.find(image.address).has_value();
  const texture::Level last = image.level(image.levels - 1);
  const std::uint64_t rows = std::uint64_t{last.size[1]} * last.size[2] * image.layers;
  const std::uint64_t end =
      last.offset + (rows - 1) * last.pitch + std::uint64_t{last.size[0]} * image.format.bytes();
  return memory.resolve(image.address, end) != nullptr;
}

}  // namespace

Address makeHandleTable() {
  constexpr std::size_t kBytes = ObjectTable::kSlots * sizeof(CUtexObject);
  const Driver& driver = Driver::get();
  CUdeviceptr table = 0;
  driver.check(driver.cuMemAlloc(&table, kBytes), "allocate memory");
  driver.check(driver.cuMemsetD8(table, 0, kBytes), "clear memory");
  return table;
}

GpuTextures::~GpuTextures() {
  for (; !cleanUps_.empty(); cleanUps_.pop_back()) cleanUps_.back()();
}

void GpuTextures::upload(executive::DeviceMemory& memory) {
  for (const auto& [handle, object] : texture::objectTable().all()) {
    if (!hasMemory(wholeOf(object.image), memory)) continue;
    const CUtexObject twin = object.kind == texture::ObjectKind::Texture
                                 ? makeTexture(object)
                                 : makeSurface(object.image);
    const Address entry = table_ + handle % ObjectTable::kSlots * sizeof twin;
    driver_.check(driver_.cuMemcpyHtoD(entry, &twin, sizeof twin), "copy to the GPU");
    cleanUps_.emplace_back([this, entry] { driver_.cuMemsetD8(entry, 0, sizeof twin); });
  }
}

void GpuTextures::downloadSurfaces() {
  for (const auto& [address, surface] : surfaceArrays_) {
    copy(surface.first, 0, surface.second.res.array.hArray, Direction::FromArray);
  }
}

CUtexObject GpuTextures::makeTexture(const texture::Descriptor& object) {
  Image stored = object.image;
  stored.format = asStored(stored.format);
  CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_LINEAR};
  if (stored.geometry == Geometry::Buffer) {
    const NamedFormat format = required(nameOf(stored.format));
    resource.res.linear = {stored.address, format.name, format.channels,
                           std::size_t{stored.size[0]} * stored.format.bytes()};
  } else {
    resource = makeArray(wholeOf(stored), 0);
  }
  const CUDA_TEXTURE_DESC sampling = samplingOf(object.sampler, object.image.format);
  const std::optional<CUDA_RESOURCE_VIEW_DESC> view = viewOf(stored);
  CUtexObject twin = 0;
  driver_.check(driver_.cuTexObjectCreate(&twin, &resource, &sampling, view ? &*view : nullptr),
                "make a texture");
  cleanUps_.emplace_back([this, twin] { driver_.cuTexObjectDestroy(twin); });
  return twin;
}

CUsurfObject GpuTextures::makeSurface(const Image& image) {
  if (!surfaceArrays_.contains(image.address)) {
    surfaceArrays_[image.address] = {image, makeArray(image, CUDA_ARRAY3D_SURFACE_LDST)};
  }
  CUsurfObject twin = 0;
  driver_.check(driver_.cuSurfObjectCreate(&twin, &surfaceArrays_[image.address].second),
                "make a surface");
  cleanUps_.emplace_back([this, twin] { driver_.cuSurfObjectDestroy(twin); });
  return twin;
}

CUDA_RESOURCE_DESC GpuTextures::makeArray(const Image& image, unsigned flags) {
  const CUDA_ARRAY3D_DESCRIPTOR shape = shapeOf(image, flags);
  CUarray array = nullptr;
  if (image.levels == 1) {
    driver_.check(driver_.cuArray3DCreate(&array, &shape), "make an array");
    cleanUps_.emplace_back([this, array] { driver_.cuArrayDestroy(array); });
    copy(image, 0, array, Direction::ToArray);
    return {.resType = CU_RESOURCE_TYPE_ARRAY, .res = {.array = {array}}};
  }
  CUmipmappedArray levels = nullptr;
  driver_.check(driver_.cuMipmappedArrayCreate(&levels, &shape, image.levels), "make a mipmap");
  cleanUps_.emplace_back([this, levels] { driver_.cuMipmappedArrayDestroy(levels); });
  for (std::uint32_t level = 0; level < image.levels; ++level) {
    driver_.check(driver_.cuMipmappedArrayGetLevel(&array, levels, level), "make a mipmap");
    copy(image, level, array, Direction::ToArray);
  }
  return {.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, .res = {.mipmap = {levels}}};
}

void GpuTextures::copy(const Image& image, std::uint32_t level, CUarray array,
                       Direction direction) const {
  const texture::Level part = image.level(level);
  CUDA_MEMCPY3D box{.WidthInBytes = std::size_t{part.size[0]} * image.format.bytes(),
                    .Height = part.size[1],
                    .Depth = std::size_t{part.size[2]} * image.layers};
  const bool toArray = direction == Direction::ToArray;
  box.srcMemoryType = toArray ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_ARRAY;
  box.dstMemoryType = toArray ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED;
  (toArray ? box.dstArray : box.srcArray) = array;
  (toArray ? box.srcDevice : box.dstDevice) = image.address + part.offset;
  (toArray ? box.srcPitch : box.dstPitch) = part.pitch;
  (toArray ? box.srcHeight : box.dstHeight) = part.size[1];
  driver_.check(driver_.cuMemcpy3D(&box), "copy an array");
}

}  // namespace ocelot::nvidia
