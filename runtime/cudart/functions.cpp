// Launches, and questions about kernels.
#include <limits>

#include "runtime/code/function_attributes.h"
#include "runtime/code/launch.h"
#include "runtime/code/registry.h"
#include "runtime/cudart/face.h"

using namespace ocelot::runtime;

namespace {

std::span<const CUlaunchAttribute> attributesOf(const cudaLaunchConfig_t& config) {
  return listOf(asTwin<const CUlaunchAttribute*>(config.attrs), config.numAttrs);
}

CUlaunchConfig driverFormOf(const cudaLaunchConfig_t& c) {
  require(c.dynamicSmemBytes <= std::numeric_limits<unsigned>::max());
  return {c.gridDim.x,
          c.gridDim.y,
          c.gridDim.z,
          c.blockDim.x,
          c.blockDim.y,
          c.blockDim.z,
          static_cast<unsigned>(c.dynamicSmemBytes),
          c.stream,
          asTwin<CUlaunchAttribute*>(c.attrs),
          c.numAttrs};
}

}  // namespace

OCELOT_API cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t sharedBytes, cudaStream_t stream) {
  return runtimeCall(__func__, [&] {
    launchKernel({function, shapeOf(grid), shapeOf(block), sharedBytes, arguments}, stream);
  });
}

OCELOT_API cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block,
                                          void** arguments, size_t sharedBytes,
                                          cudaStream_t stream) {
  thisCall().statusIsHidden = true;
  return cudaLaunchKernel(kernel, grid, block, arguments, sharedBytes, stream);
}

OCELOT_API cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                                   void** arguments, size_t sharedBytes,
                                                   cudaStream_t stream) {
  return runtimeCall(__func__, [&] {
    launchKernel({function, shapeOf(grid), shapeOf(block), sharedBytes, arguments, nullptr, true},
                 stream);
  });
}

OCELOT_API cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                           void** arguments) {
  return runtimeCall(__func__, [&] {
    const cudaLaunchConfig_t& c = required(config);
    launchKernel({function, shapeOf(c.gridDim), shapeOf(c.blockDim), c.dynamicSmemBytes, arguments,
                  nullptr, false, attributesOf(c)},
                 c.stream);
  });
}

OCELOT_API cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* name) {
  return runtimeCall(__func__, [&] {
    cudaFuncAttributes& a = required(attributes);
    a = attributesOf(*functionOf(name));
  });
}

OCELOT_API cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* hostFunction) {
  return runtimeCall(__func__, [&] { required(function) = functionOf(hostFunction)->handle(); });
}

OCELOT_API cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* hostFunction) {
  return runtimeCall(__func__, [&] {
    std::shared_ptr<LibraryKernel> found = registry().findKernel(hostFunction);
    if (!found) found = LibraryKernel::find(hostFunction);
    require(found != nullptr, cudaErrorInvalidDeviceFunction);
    required(kernel) = found->handle();
  });
}

OCELOT_API cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute which,
                                                       int value, int device) {
  return runtimeCall(__func__, [&] { check(cuKernelSetAttribute, which, value, kernel, device); });
}

OCELOT_API cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                                      const cudaLaunchConfig_t* config) {
  return runtimeCall(__func__, [&] {
    const CUlaunchConfig converted = driverFormOf(required(config));
    check(cuOccupancyMaxActiveClusters, clusters, function, &converted);
  });
}

OCELOT_API cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function,
                                                            const cudaLaunchConfig_t* config) {
  return runtimeCall(__func__, [&] {
    const CUlaunchConfig converted = driverFormOf(required(config));
    check(cuOccupancyMaxPotentialClusterSize, blocks, function, &converted);
  });
}
