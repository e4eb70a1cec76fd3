// CUDA has dropped texture references, and ocelot::registerTexture needs them.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace ocelot::launching {
// With no resource, it unbinds.
[[gnu::visibility("default")]] cudaError_t bindTexture(const void* reference,
                                                       const cudaResourceDesc* resource,
                                                       const cudaTextureDesc* sampling);
}  // namespace ocelot::launching

struct textureReference {
  int normalized;  // Coordinates.
  cudaTextureFilterMode filterMode;
  cudaTextureAddressMode addressMode[3];
  cudaChannelFormatDesc channelDesc;
};

namespace ocelot::launching {

inline cudaError_t bind(const textureReference* reference, const cudaResourceDesc& resource) {
  if (reference == nullptr) return cudaErrorInvalidTexture;
  cudaTextureDesc sampling{};
  sampling.normalizedCoords = reference->normalized;
  sampling.filterMode = reference->filterMode;
  for (int axis = 0; axis < 3; ++axis) sampling.addressMode[axis] = reference->addressMode[axis];
  return bindTexture(reference, &resource, &sampling);
}

}  // namespace ocelot::launching

// The memory must be aligned as cudaMalloc gives it, so the offset is always 0.
inline cudaError_t cudaBindTexture(std::size_t* offset, const textureReference* reference,
                                   const void* memory, const cudaChannelFormatDesc* format,
                                   std::size_t bytes = std::size_t{1} << 30) {
  if (format == nullptr) return cudaErrorInvalidChannelDescriptor;
  if (offset != nullptr) *offset = 0;
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {const_cast<void*>(memory), *format, bytes};
  return ocelot::launching::bind(reference, resource);
}

inline cudaError_t cudaBindTexture2D(std::size_t* offset, const textureReference* reference,
                                     const void* memory, const cudaChannelFormatDesc* format,
                                     std::size_t width, std::size_t height, std::size_t pitch) {
  if (format == nullptr) return cudaErrorInvalidChannelDescriptor;
  if (offset != nullptr) *offset = 0;
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {const_cast<void*>(memory), *format, width, height, pitch};
  return ocelot::launching::bind(reference, resource);
}

// The array has its own format.
inline cudaError_t cudaBindTextureToArray(const textureReference* reference,
                                          cudaArray_const_t array,
                                          const cudaChannelFormatDesc* = nullptr) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = const_cast<cudaArray_t>(array);
  return ocelot::launching::bind(reference, resource);
}

inline cudaError_t cudaUnbindTexture(const textureReference* reference) {
  return ocelot::launching::bindTexture(reference, nullptr, nullptr);
}
