// Launches, the attributes of functions and kernels, and occupancy.
#include <algorithm>

#include "runtime/call.h"
#include "runtime/code/launch.h"
#include "runtime/code/library.h"
#include "runtime/code/occupancy.h"
#include "runtime/contexts/context.h"
#include "runtime/machine.h"
#include "runtime/properties.h"

using namespace ocelot::runtime;
using ocelot::Dim3;

namespace {

// A kernel can be asked about when no context is current.
std::shared_ptr<Function> functionOn(CUdevice device, CUkernel kernel) {
  const bool isCurrent =
      !Context::stack().empty() && Context::currentDevice() == requireDevice(device);
  Context& context = isCurrent ? Context::current() : PrimaryContext::of(device).useFromRuntime();
  return LibraryKernel::of(kernel)->functionIn(context);
}

void storeParameter(const Function& function, size_t index, size_t* offset, size_t* size) {
  const auto& parameters = function.kernel().parameters;
  require(index < parameters.size());
  required(offset) = parameters[index].offset;
  storeIfWanted(size, parameters[index].size);
}

void requireCacheConfig(CUfunc_cache config) {
  require(static_cast<unsigned>(config) <= CU_FUNC_CACHE_PREFER_EQUAL);
}

void requireOccupancyFlags(unsigned flags) {
  require((flags & ~CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE) == 0);
}

std::span<const CUlaunchAttribute> attributesOf(const CUlaunchConfig& config) {
  return listOf(config.attrs, config.numAttrs);
}

Dim3 blockOf(const CUlaunchConfig& c) { return {c.blockDimX, c.blockDimY, c.blockDimZ}; }

std::uint64_t clusterBlocks(const Function& function, const CUlaunchConfig& config) {
  std::optional<Dim3> cluster = function.requiredCluster();
  for (const CUlaunchAttribute& attribute : attributesOf(config)) {
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) continue;
    const auto& given = attribute.value.clusterDim;
    require(!cluster || cluster == Dim3{given.x, given.y, given.z},
            CUDA_ERROR_INVALID_CLUSTER_SIZE);
    cluster = {given.x, given.y, given.z};
  }
  const std::uint64_t blocks = cluster.value_or(Dim3{}).volume();
  require(blocks > 0 && blocks <= function.maxClusterBlocks(), CUDA_ERROR_INVALID_CLUSTER_SIZE);
  return blocks;
}

}  // namespace

OCELOT_API CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                                   unsigned gridZ, unsigned blockX, unsigned blockY,
                                   unsigned blockZ, unsigned sharedBytes, CUstream stream,
                                   void** arguments, void** extra) {
  return driverCall(__func__, [&] {
    launchKernel(
        {function, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, arguments, extra},
        stream);
  });
}

OCELOT_API CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function,
                                     void** arguments, void** extra) {
  return driverCall(__func__, [&] {
    const CUlaunchConfig& c = required(config);
    const Dim3 grid{c.gridDimX, c.gridDimY, c.gridDimZ};
    launchKernel(
        {function, grid, blockOf(c), c.sharedMemBytes, arguments, extra, false, attributesOf(c)},
        c.hStream);
  });
}

OCELOT_API CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gridX, unsigned gridY,
                                              unsigned gridZ, unsigned blockX, unsigned blockY,
                                              unsigned blockZ, unsigned sharedBytes,
                                              CUstream stream, void** arguments) {
  return driverCall(__func__, [&] {
    const Dim3 grid{gridX, gridY, gridZ}, block{blockX, blockY, blockZ};
    launchKernel({function, grid, block, sharedBytes, arguments, nullptr, true}, stream);
  });
}

OCELOT_API CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which,
                                       CUfunction function) {
  return driverCall(__func__, [&] { required(value) = functionOf(function)->attribute(which); });
}

OCELOT_API CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  return driverCall(__func__, [&] { functionOf(function)->setAttribute(which, value); });
}

// A preference about caches or banks has nothing to act on.
OCELOT_API CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) {
  return driverCall(__func__, [&] {
    functionOf(function);
    requireCacheConfig(config);
  });
}

OCELOT_API CUresult cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig config) {
  return driverCall(__func__, [&] {
    functionOf(function);
    return cuCtxSetSharedMemConfig(config);
  });
}

OCELOT_API CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return driverCall(__func__, [&] { required(module) = functionOf(function)->module(); });
}

OCELOT_API CUresult cuFuncGetName(const char** name, CUfunction function) {
  return driverCall(__func__,
                    [&] { required(name) = functionOf(function)->kernel().name.c_str(); });
}

OCELOT_API CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset,
                                       size_t* size) {
  return driverCall(__func__, [&] { storeParameter(*functionOf(function), index, offset, size); });
}

OCELOT_API CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  return driverCall(__func__, [&] {
    required(state) = functionOf(function)->prepared() ? CU_FUNCTION_LOADING_STATE_LOADED
                                                       : CU_FUNCTION_LOADING_STATE_UNLOADED;
  });
}

OCELOT_API CUresult cuFuncLoad(CUfunction function) {
  return driverCall(__func__, [&] { functionOf(function)->prepare(); });
}

OCELOT_API CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return driverCall(__func__, [&] {
    required(function) = LibraryKernel::of(kernel)->functionIn(Context::current())->handle();
  });
}

OCELOT_API CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return driverCall(__func__,
                    [&] { required(library) = LibraryKernel::of(kernel)->library()->handle(); });
}

OCELOT_API CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return driverCall(__func__, [&] { required(name) = LibraryKernel::of(kernel)->name().c_str(); });
}

OCELOT_API CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset,
                                         size_t* size) {
  return driverCall(__func__, [&] {
    storeParameter(*functionOn(Context::currentDevice(), kernel), index, offset, size);
  });
}

OCELOT_API CUresult cuKernelGetAttribute(int* value, CUfunction_attribute which, CUkernel kernel,
                                         CUdevice device) {
  return driverCall(__func__,
                    [&] { required(value) = functionOn(device, kernel)->attribute(which); });
}

OCELOT_API CUresult cuKernelSetAttribute(CUfunction_attribute which, int value, CUkernel kernel,
                                         CUdevice device) {
  return driverCall(__func__, [&] { functionOn(device, kernel)->setAttribute(which, value); });
}

OCELOT_API CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice device) {
  return driverCall(__func__, [&] {
    functionOn(device, kernel);
    requireCacheConfig(config);
  });
}

OCELOT_API CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int* blocks, CUfunction function, int threads, size_t sharedBytes, unsigned flags) {
  return driverCall(__func__, [&] {
    requireOccupancyFlags(flags);
    required(blocks) = static_cast<int>(
        residentBlocksPerMultiprocessor(*functionOf(function), std::max(threads, 0), sharedBytes));
  });
}

OCELOT_API CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function,
                                                                int threads, size_t sharedBytes) {
  return driverCall(__func__, [&] {
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                sharedBytes, 0);
  });
}

// The largest block of those that keep the most threads resident.
OCELOT_API CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block,
                                                              CUfunction name,
                                                              CUoccupancyB2DSize sharedBytesFor,
                                                              size_t sharedBytes, int limit,
                                                              unsigned flags) {
  return driverCall(__func__, [&] {
    requireOccupancyFlags(flags);
    require(limit >= 0);
    const std::shared_ptr<Function> function = functionOf(name);
    const int most = static_cast<int>(function->maxThreads()), warp = ocelot::kWarpSize;
    required(grid) = required(block) = 0;
    for (int threads = limit == 0 ? most : std::min(limit, most); threads > 0;
         threads = (threads - 1) / warp * warp) {
      const size_t shared = sharedBytesFor != nullptr ? sharedBytesFor(threads) : sharedBytes;
      const int blocks = static_cast<int>(residentBlocks(*function, threads, shared));
      if (blocks * threads <= *grid * *block) continue;
      *grid = blocks;
      *block = threads;
    }
  });
}

OCELOT_API CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction function,
                                                     CUoccupancyB2DSize sharedBytesFor,
                                                     size_t sharedBytes, int limit) {
  return driverCall(__func__, [&] {
    return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, sharedBytesFor,
                                                     sharedBytes, limit, 0);
  });
}

OCELOT_API CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, CUfunction function,
                                                            int blocks, int threads) {
  return driverCall(__func__, [&] {
    require(blocks > 0 && threads > 0);
    required(bytes) = availableSharedBytes(*functionOf(function), blocks, threads);
  });
}

OCELOT_API CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction name,
                                                 const CUlaunchConfig* config) {
  return driverCall(__func__, [&] {
    const CUlaunchConfig& c = required(config);
    const std::shared_ptr<Function> function = functionOf(name);
    required(clusters) =
        static_cast<int>(residentBlocks(*function, blockOf(c).volume(), c.sharedMemBytes) /
                         clusterBlocks(*function, c));
  });
}

OCELOT_API CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction name,
                                                       const CUlaunchConfig* config) {
  return driverCall(__func__, [&] {
    require(config != nullptr);
    const std::shared_ptr<Function> function = functionOf(name);
    const std::optional<Dim3> fixed = function->requiredCluster();
    required(blocks) = static_cast<int>(fixed ? fixed->volume() : function->maxClusterBlocks());
  });
}
