#include "runtime/textures/description.h"

#include <bit>

#include "executive/texture/detail.h"
#include "runtime/properties.h"
#include "runtime/textures/array.h"
#include "runtime/textures/formats.h"

namespace ocelot::runtime {
namespace {

using texture::AddressMode;
using texture::Encoding;
using texture::Format;
using texture::Geometry;
using texture::Image;

constexpr unsigned kKnownFlags = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES |
                                 CU_TRSF_SRGB | CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION |
                                 CU_TRSF_SEAMLESS_CUBEMAP;

// As on a GPU, whether the memory is really there shows only when a kernel reads it.
Image imageAt(Address address, Geometry geometry, NamedFormat format) {
  require(address != 0 && address % deviceSize(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT) == 0);
  return {.address = address, .geometry = geometry, .format = formatOf(format)};
}

Image linearImage(const decltype(CUDA_RESOURCE_DESC::res.linear)& memory) {
  Image image = imageAt(memory.devPtr, Geometry::Buffer, {memory.format, memory.numChannels});
  const std::size_t width = memory.sizeInBytes / image.format.bytes();
  require(width <= mostLinearWidth(image.format));
  image.size[0] = static_cast<std::uint32_t>(width);
  return image;
}

Image pitchedImage(const decltype(CUDA_RESOURCE_DESC::res.pitch2D)& memory) {
  Image image = imageAt(memory.devPtr, Geometry::Plane, {memory.format, memory.numChannels});
  require(memory.width <= deviceSize(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH) &&
          memory.height <= deviceSize(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT) &&
          memory.pitchInBytes <= deviceSize(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH) &&
          memory.pitchInBytes % deviceSize(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT) == 0);
  image.size[0] = std::max(static_cast<std::uint32_t>(memory.width), 1U);
  image.size[1] = std::max(static_cast<std::uint32_t>(memory.height), 1U);
  image.pitch = static_cast<std::uint32_t>(memory.pitchInBytes);
  return image;
}

// A last level or layer that is too high counts as the last there is.
void applyView(Image& image, const CUDA_RESOURCE_VIEW_DESC& view, bool mipmapped) {
  const Format format = formatOf(view.format);
  require(format.bytes() == image.format.bytes());
  image.format = format;
  const bool isPlanar = image.geometry == Geometry::Line || image.geometry == Geometry::Plane;
  require(view.width == image.size[0] &&
          view.height == (dimensionsOf(image.geometry) == 1 ? 0 : image.size[1]) &&
          view.depth == (isPlanar ? 0 : image.size[2] * image.layers));

  require(view.firstMipmapLevel <= view.lastMipmapLevel && view.firstMipmapLevel < image.levels);
  require(mipmapped || view.lastMipmapLevel == 0);
  image.firstLevel = view.firstMipmapLevel;
  image.levels = std::min(view.lastMipmapLevel, image.levels - 1) + 1 - image.firstLevel;

  // For cubes, a GPU counts the first layer in faces and the number of layers in cubes.
  const std::uint32_t slices = isCube(image.geometry) ? texture::kCubeFaces : 1;

  require(view.firstLayer <= view.lastLayer && view.firstLayer <= image.layers - slices);
  require(isLayered(image.geometry) || view.lastLayer == 0);
  const std::uint32_t available = (image.layers - view.firstLayer) / slices;
  image.firstLayer = view.firstLayer;
  image.layers = (std::min(view.lastLayer - view.firstLayer, available - 1) + 1) * slices;
}

Encoding encodingWhenRead(Format format, unsigned flags) {
  Encoding encoding = format.encoding;
  if (isPromotable(format) && (flags & CU_TRSF_READ_AS_INTEGER) == 0) {
    encoding =
        encoding == Encoding::Signed ? Encoding::SignedNormalized : Encoding::UnsignedNormalized;
  }
  const bool canBeSrgb = encoding == Encoding::UnsignedNormalized && format.bits == 8;
  return canBeSrgb && (flags & CU_TRSF_SRGB) != 0 ? Encoding::Srgb : encoding;
}

AddressMode addressModeOf(CUaddress_mode mode, bool mayRepeat) {
  require(static_cast<unsigned>(mode) <= CU_TR_ADDRESS_MODE_BORDER);
  const bool stands = mayRepeat || mode == CU_TR_ADDRESS_MODE_BORDER;
  return stands ? static_cast<AddressMode>(mode) : AddressMode::Clamp;
}

bool isLinear(CUfilter_mode mode) {
  require(static_cast<unsigned>(mode) <= CU_TR_FILTER_MODE_LINEAR);
  return mode == CU_TR_FILTER_MODE_LINEAR;
}

// The driver turns the trilinear optimisation on only along with anisotropy.
std::uint8_t blendSlopeOf(const CUDA_TEXTURE_DESC& sampling) {
  const bool disabled = (sampling.flags & CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION) != 0;
  if (disabled || sampling.maxAnisotropy < 2) return texture::Sampler::kEvenSlope;
  if (sampling.maxAnisotropy < 4) return 6;
  return sampling.maxAnisotropy < 8 ? 7 : 8;
}

texture::Sampler samplerOf(const CUDA_TEXTURE_DESC& sampling, const Image& image, bool mipmapped) {
  require((sampling.flags & ~kKnownFlags) == 0);
  // A mipmap's coordinates are normalised regardless, but without the flag they do not repeat.
  const bool repeats =
      (sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0 || isCube(image.geometry);
  texture::Sampler sampler{
      .normalized = repeats || mipmapped,
      .linear = isLinear(sampling.filterMode),
      .linearLevels = isLinear(sampling.mipmapFilterMode) && mipmapped,
      .seamless = (sampling.flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0,
      .anisotropic = sampling.maxAnisotropy > 1,
      .blendSlope = blendSlopeOf(sampling),
      .border = image.format.encodeBorder(std::bit_cast<texture::Texel>(sampling.borderColor))};
  require(!sampler.seamless || isCube(image.geometry));
  for (unsigned axis = 0; axis < sampler.modes.size(); ++axis) {
    sampler.modes[axis] = addressModeOf(sampling.addressMode[axis], repeats);
    if (sampler.seamless) sampler.modes[axis] = AddressMode::Clamp;
  }
  limitDetail(sampler, sampling.mipmapLevelBias, sampling.minMipmapLevelClamp,
              sampling.maxMipmapLevelClamp);
  return sampler;
}

}  // namespace

Image imageOf(const CUDA_RESOURCE_DESC& resource) {
  require(resource.flags == 0);
  switch (resource.resType) {
    case CU_RESOURCE_TYPE_ARRAY: return Array::of(resource.res.array.hArray)->image();
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
      return MipmappedArray::of(resource.res.mipmap.hMipmappedArray)->image();
    case CU_RESOURCE_TYPE_LINEAR: return linearImage(resource.res.linear);
    case CU_RESOURCE_TYPE_PITCH2D: return pitchedImage(resource.res.pitch2D);
  }
  fail(CUDA_ERROR_INVALID_VALUE);
}

texture::Descriptor describeTexture(const CUDA_RESOURCE_DESC& resource,
                                    const CUDA_TEXTURE_DESC& sampling,
                                    const CUDA_RESOURCE_VIEW_DESC* view) {
  Image image = imageOf(resource);
  const bool mipmapped = resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
  if (view != nullptr && (mipmapped || resource.resType == CU_RESOURCE_TYPE_ARRAY)) {
    applyView(image, *view, mipmapped);
  }
  image.format.encoding = encodingWhenRead(image.format, sampling.flags);
  return {texture::ObjectKind::Texture, image, samplerOf(sampling, image, mipmapped)};
}

texture::Descriptor describeSurface(const CUDA_RESOURCE_DESC& resource) {
  require(resource.resType == CU_RESOURCE_TYPE_ARRAY);
  return {texture::ObjectKind::Surface, imageOf(resource)};
}

std::size_t mostLinearWidth(Format format) {
  return std::min(std::size_t{1} << 30, (std::size_t{1} << 32) / format.bytes());
}

}  // namespace ocelot::runtime
