// Texture and surface objects: the runtime's descriptions to the driver's, and back.
#include <algorithm>

#include "runtime/cudart/channels.h"
#include "runtime/textures/description.h"
#include "runtime/textures/texture_object.h"

using namespace ocelot::runtime;
using ocelot::texture::Format;
using ocelot::texture::ObjectKind;

namespace {

CUDA_RESOURCE_DESC driverResource(const cudaResourceDesc& given) {
  CUDA_RESOURCE_DESC resource{static_cast<CUresourcetype>(given.resType)};
  if (given.resType == cudaResourceTypeLinear) {
    const auto& memory = given.res.linear;
    const auto [format, channels] = driverFormOf(memory.desc);
    resource.res.linear = {addressOf(memory.devPtr), format, channels, memory.sizeInBytes};
  } else if (given.resType == cudaResourceTypePitch2D) {
    const auto& memory = given.res.pitch2D;
    const auto [format, channels] = driverFormOf(memory.desc);
    resource.res.pitch2D = {addressOf(memory.devPtr), format, channels, memory.width, memory.height,
                            memory.pitchInBytes};
  } else {  // The handles of both kinds of array lie in the same place.
    resource.res.array.hArray = asTwin<CUarray>(given.res.array.array);
  }
  return resource;
}

cudaResourceDesc runtimeResource(const CUDA_RESOURCE_DESC& given) {
  cudaResourceDesc resource;
  std::memset(&resource, 0, sizeof resource);
  resource.resType = static_cast<cudaResourceType>(given.resType);
  if (given.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& memory = given.res.linear;
    resource.res.linear.devPtr = pointerTo(memory.devPtr);
    resource.res.linear.desc = channelsOf({memory.format, memory.numChannels});
    resource.res.linear.sizeInBytes = memory.sizeInBytes;
  } else if (given.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& memory = given.res.pitch2D;
    resource.res.pitch2D.devPtr = pointerTo(memory.devPtr);
    resource.res.pitch2D.desc = channelsOf({memory.format, memory.numChannels});
    resource.res.pitch2D.width = memory.width;
    resource.res.pitch2D.height = memory.height;
    resource.res.pitch2D.pitchInBytes = memory.pitchInBytes;
  } else {
    resource.res.array.array = asTwin<cudaArray_t>(given.res.array.hArray);
  }
  return resource;
}

constexpr std::pair<int cudaTextureDesc::*, unsigned> kFlags[] = {
    {&cudaTextureDesc::sRGB, CU_TRSF_SRGB},
    {&cudaTextureDesc::normalizedCoords, CU_TRSF_NORMALIZED_COORDINATES},
    {&cudaTextureDesc::disableTrilinearOptimization, CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION},
    {&cudaTextureDesc::seamlessCubemap, CU_TRSF_SEAMLESS_CUBEMAP}};

// The fields that both APIs have under one name.
template <class To, class From>
To samplingAs(const From& from) {
  To to{};
  for (int axis = 0; axis < 3; ++axis) {
    to.addressMode[axis] =
        asTwin<std::decay_t<decltype(to.addressMode[0])>>(from.addressMode[axis]);
  }
  to.filterMode = asTwin<decltype(to.filterMode)>(from.filterMode);
  to.mipmapFilterMode = asTwin<decltype(to.filterMode)>(from.mipmapFilterMode);
  to.maxAnisotropy = from.maxAnisotropy;
  to.mipmapLevelBias = from.mipmapLevelBias;
  to.minMipmapLevelClamp = from.minMipmapLevelClamp;
  to.maxMipmapLevelClamp = from.maxMipmapLevelClamp;
  std::ranges::copy(from.borderColor, to.borderColor);
  return to;
}

bool isAlwaysNormalized(Format format) {
  return !format.isInteger() && format.encoding != ocelot::texture::Encoding::Float &&
         format.bits != Format::kPackedBits;
}

// The driver would filter integers; the runtime does not let it.
CUDA_TEXTURE_DESC driverSampling(const cudaTextureDesc& given, Format format) {
  const bool normalizes = given.readMode == cudaReadModeNormalizedFloat;
  const bool givesIntegers = format.isInteger() && !(normalizes && isPromotable(format));
  require(!givesIntegers || given.filterMode != cudaFilterModeLinear,
          cudaErrorInvalidFilterSetting);
  require(isPromotable(format) || normalizes == isAlwaysNormalized(format),
          cudaErrorInvalidNormSetting);
  auto sampling = samplingAs<CUDA_TEXTURE_DESC>(given);
  if (isPromotable(format) && !normalizes) sampling.flags = CU_TRSF_READ_AS_INTEGER;
  for (const auto& [field, flag] : kFlags) sampling.flags |= given.*field != 0 ? flag : 0;
  return sampling;
}

cudaTextureDesc runtimeSampling(const CUDA_TEXTURE_DESC& given, Format format) {
  auto sampling = samplingAs<cudaTextureDesc>(given);
  const bool promotes = isPromotable(format) && (given.flags & CU_TRSF_READ_AS_INTEGER) == 0;
  if (promotes || isAlwaysNormalized(format)) sampling.readMode = cudaReadModeNormalizedFloat;
  for (const auto& [field, flag] : kFlags) sampling.*field = (given.flags & flag) != 0 ? 1 : 0;
  return sampling;
}

cudaError_t getResource(const char* name, cudaResourceDesc* resource, cudaTextureObject_t object,
                        ObjectKind kind) {
  return runtimeCall(name, [&] {
    required(resource) = runtimeResource(TextureObject::givenFor(object, kind).resource);
  });
}

}  // namespace

OCELOT_API cudaError_t cudaCreateTextureObject(cudaTextureObject_t* object,
                                               const cudaResourceDesc* resource,
                                               const cudaTextureDesc* sampling,
                                               const cudaResourceViewDesc* view) {
  return runtimeCall(__func__, [&] {
    const CUDA_RESOURCE_DESC source = driverResource(required(resource));
    require(sampling != nullptr, CUDA_ERROR_INVALID_HANDLE);
    const CUDA_TEXTURE_DESC how = driverSampling(*sampling, imageOf(source).format);
    return callTwin(cuTexObjectCreate, object, &source, &how, view);
  });
}

OCELOT_API cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* object,
                                               const cudaResourceDesc* resource) {
  return runtimeCall(__func__, [&] {
    const CUDA_RESOURCE_DESC source = driverResource(required(resource));
    return cuSurfObjectCreate(object, &source);
  });
}

OCELOT_API cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource,
                                                        cudaTextureObject_t object) {
  return getResource(__func__, resource, object, ObjectKind::Texture);
}

OCELOT_API cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource,
                                                        cudaSurfaceObject_t object) {
  return getResource(__func__, resource, object, ObjectKind::Surface);
}

OCELOT_API cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling,
                                                       cudaTextureObject_t object) {
  return runtimeCall(__func__, [&] {
    const TextureObject::Given given = TextureObject::givenFor(object, ObjectKind::Texture);
    require(sampling != nullptr, CUDA_ERROR_INVALID_HANDLE);
    *sampling = runtimeSampling(given.sampling, given.format);
  });
}

OCELOT_API cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width,
                                                            const cudaChannelFormatDesc* channels,
                                                            int device) {
  return runtimeCall(__func__, [&] {
    const NamedFormat format = driverFormOf(required(channels));
    return cuDeviceGetTexture1DLinearMaxWidth(width, format.name, format.channels, device);
  });
}

OCELOT_FORWARD(cudaGetTextureObjectResourceViewDesc, cuTexObjectGetResourceViewDesc, 2)
OCELOT_FORWARD(cudaDestroyTextureObject, cuTexObjectDestroy, 1)
OCELOT_FORWARD(cudaDestroySurfaceObject, cuSurfObjectDestroy, 1)
