// What the files of the runtime's face share. A call that the driver also has is forwarded to it.
#pragma once

#include "runtime/forward.h"

// After runtime/api.h, which makes each name mean the symbol that it spells.
#define CUDA_ENABLE_DEPRECATED
#include <cuda_runtime_api.h>

#include "runtime/streams/region.h"

// What nvcc's launch stubs call. Its declaration is in a header that only nvcc can read.
OCELOT_API cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block,
                                          void** arguments, size_t sharedBytes,
                                          cudaStream_t stream);

namespace ocelot::runtime {

inline Dim3 shapeOf(const dim3& shape) { return {shape.x, shape.y, shape.z}; }

struct Direction {
  Place from, to;
};
Direction directionOf(cudaMemcpyKind kind);

Copy copyOf(void* destination, const void* source, size_t bytes, cudaMemcpyKind kind);
Copy copyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                  cudaMemcpyKind kind);
Copy copyFromSymbol(void* destination, const void* symbol, size_t bytes, size_t offset,
                    cudaMemcpyKind kind);
CUDA_MEMCPY3D driverFormOf(const cudaMemcpy3DParms& parameters);
cudaMemcpy3DParms runtimeFormOf(const CUDA_MEMCPY3D& description);

}  // namespace ocelot::runtime
