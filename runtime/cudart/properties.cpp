#include <cstring>

#include "runtime/cudart/face.h"
#include "runtime/machine.h"
#include "runtime/properties.h"

using namespace ocelot::runtime;

#define GET(name) deviceAttribute(CU_DEVICE_ATTRIBUTE_##name)

namespace {

template <std::size_t N>
void assign(int (&to)[N], const int (&from)[N]) {
  std::memcpy(to, from, sizeof to);
}

void describeCapacity(cudaDeviceProp& p) {
  p.sharedMemPerBlock = GET(MAX_SHARED_MEMORY_PER_BLOCK);
  p.regsPerBlock = GET(MAX_REGISTERS_PER_BLOCK);
  p.warpSize = GET(WARP_SIZE);
  p.memPitch = GET(MAX_PITCH);
  p.maxThreadsPerBlock = GET(MAX_THREADS_PER_BLOCK);
  assign(p.maxThreadsDim, {GET(MAX_BLOCK_DIM_X), GET(MAX_BLOCK_DIM_Y), GET(MAX_BLOCK_DIM_Z)});
  assign(p.maxGridSize, {GET(MAX_GRID_DIM_X), GET(MAX_GRID_DIM_Y), GET(MAX_GRID_DIM_Z)});
  p.totalConstMem = GET(TOTAL_CONSTANT_MEMORY);
  p.major = GET(COMPUTE_CAPABILITY_MAJOR);
  p.minor = GET(COMPUTE_CAPABILITY_MINOR);
  p.multiProcessorCount = GET(MULTIPROCESSOR_COUNT);
  p.asyncEngineCount = GET(ASYNC_ENGINE_COUNT);
  p.memoryBusWidth = GET(GLOBAL_MEMORY_BUS_WIDTH);
  p.l2CacheSize = GET(L2_CACHE_SIZE);
  p.persistingL2CacheMaxSize = GET(MAX_PERSISTING_L2_CACHE_SIZE);
  p.maxThreadsPerMultiProcessor = GET(MAX_THREADS_PER_MULTIPROCESSOR);
  p.sharedMemPerMultiprocessor = GET(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  p.regsPerMultiprocessor = GET(MAX_REGISTERS_PER_MULTIPROCESSOR);
  p.sharedMemPerBlockOptin = GET(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  p.maxBlocksPerMultiProcessor = GET(MAX_BLOCKS_PER_MULTIPROCESSOR);
  p.accessPolicyMaxWindowSize = GET(MAX_ACCESS_POLICY_WINDOW_SIZE);
  p.reservedSharedMemPerBlock = GET(RESERVED_SHARED_MEMORY_PER_BLOCK);
}

void describeImages(cudaDeviceProp& p) {
  p.textureAlignment = GET(TEXTURE_ALIGNMENT);
  p.texturePitchAlignment = GET(TEXTURE_PITCH_ALIGNMENT);
  p.surfaceAlignment = GET(SURFACE_ALIGNMENT);
  p.maxTexture1D = GET(MAXIMUM_TEXTURE1D_WIDTH);
  p.maxTexture1DMipmap = GET(MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH);
  assign(p.maxTexture2D, {GET(MAXIMUM_TEXTURE2D_WIDTH), GET(MAXIMUM_TEXTURE2D_HEIGHT)});
  assign(p.maxTexture2DMipmap,
         {GET(MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH), GET(MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT)});
  assign(p.maxTexture2DLinear,
         {GET(MAXIMUM_TEXTURE2D_LINEAR_WIDTH), GET(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT),
          GET(MAXIMUM_TEXTURE2D_LINEAR_PITCH)});
  assign(p.maxTexture2DGather,
         {GET(MAXIMUM_TEXTURE2D_GATHER_WIDTH), GET(MAXIMUM_TEXTURE2D_GATHER_HEIGHT)});
  assign(p.maxTexture3D, {GET(MAXIMUM_TEXTURE3D_WIDTH), GET(MAXIMUM_TEXTURE3D_HEIGHT),
                          GET(MAXIMUM_TEXTURE3D_DEPTH)});
  assign(p.maxTexture3DAlt,
         {GET(MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE), GET(MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE),
          GET(MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE)});
  p.maxTextureCubemap = GET(MAXIMUM_TEXTURECUBEMAP_WIDTH);
  assign(p.maxTexture1DLayered,
         {GET(MAXIMUM_TEXTURE1D_LAYERED_WIDTH), GET(MAXIMUM_TEXTURE1D_LAYERED_LAYERS)});
  assign(p.maxTexture2DLayered,
         {GET(MAXIMUM_TEXTURE2D_LAYERED_WIDTH), GET(MAXIMUM_TEXTURE2D_LAYERED_HEIGHT),
          GET(MAXIMUM_TEXTURE2D_LAYERED_LAYERS)});
  assign(p.maxTextureCubemapLayered,
         {GET(MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH), GET(MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS)});
  p.maxSurface1D = GET(MAXIMUM_SURFACE1D_WIDTH);
  assign(p.maxSurface2D, {GET(MAXIMUM_SURFACE2D_WIDTH), GET(MAXIMUM_SURFACE2D_HEIGHT)});
  assign(p.maxSurface3D, {GET(MAXIMUM_SURFACE3D_WIDTH), GET(MAXIMUM_SURFACE3D_HEIGHT),
                          GET(MAXIMUM_SURFACE3D_DEPTH)});
  assign(p.maxSurface1DLayered,
         {GET(MAXIMUM_SURFACE1D_LAYERED_WIDTH), GET(MAXIMUM_SURFACE1D_LAYERED_LAYERS)});
  assign(p.maxSurface2DLayered,
         {GET(MAXIMUM_SURFACE2D_LAYERED_WIDTH), GET(MAXIMUM_SURFACE2D_LAYERED_HEIGHT),
          GET(MAXIMUM_SURFACE2D_LAYERED_LAYERS)});
  p.maxSurfaceCubemap = GET(MAXIMUM_SURFACECUBEMAP_WIDTH);
  assign(p.maxSurfaceCubemapLayered,
         {GET(MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH), GET(MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS)});
}

void describeFeatures(cudaDeviceProp& p) {
  p.canMapHostMemory = GET(CAN_MAP_HOST_MEMORY);
  p.concurrentKernels = GET(CONCURRENT_KERNELS);
  p.ECCEnabled = GET(ECC_ENABLED);
  p.unifiedAddressing = GET(UNIFIED_ADDRESSING);
  p.streamPrioritiesSupported = GET(STREAM_PRIORITIES_SUPPORTED);
  p.globalL1CacheSupported = GET(GLOBAL_L1_CACHE_SUPPORTED);
  p.localL1CacheSupported = GET(LOCAL_L1_CACHE_SUPPORTED);
  p.managedMemory = GET(MANAGED_MEMORY);
  p.concurrentManagedAccess = GET(CONCURRENT_MANAGED_ACCESS);
  p.computePreemptionSupported = GET(COMPUTE_PREEMPTION_SUPPORTED);
  p.canUseHostPointerForRegisteredMem = GET(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM);
  p.cooperativeLaunch = GET(COOPERATIVE_LAUNCH);
  p.hostRegisterSupported = GET(HOST_REGISTER_SUPPORTED);
  p.sparseCudaArraySupported = GET(SPARSE_CUDA_ARRAY_SUPPORTED);
  p.hostRegisterReadOnlySupported = GET(READ_ONLY_HOST_REGISTER_SUPPORTED);
  p.timelineSemaphoreInteropSupported = GET(TIMELINE_SEMAPHORE_INTEROP_SUPPORTED);
  p.memoryPoolsSupported = GET(MEMORY_POOLS_SUPPORTED);
  p.gpuDirectRDMASupported = GET(GPU_DIRECT_RDMA_SUPPORTED);
  p.gpuDirectRDMAFlushWritesOptions = GET(GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS);
  p.gpuDirectRDMAWritesOrdering = GET(GPU_DIRECT_RDMA_WRITES_ORDERING);
  p.memoryPoolSupportedHandleTypes = GET(MEMPOOL_SUPPORTED_HANDLE_TYPES);
  p.deferredMappingCudaArraySupported = GET(DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED);
  p.ipcEventSupported = GET(IPC_EVENT_SUPPORTED);
  p.clusterLaunch = GET(CLUSTER_LAUNCH);
  p.unifiedFunctionPointers = GET(UNIFIED_FUNCTION_POINTERS);
  p.deviceNumaId = GET(NUMA_ID);
  p.gpuPciDeviceID = GET(GPU_PCI_DEVICE_ID);
  p.gpuPciSubsystemID = GET(GPU_PCI_SUBSYSTEM_ID);
}

}  // namespace

OCELOT_API cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return runtimeCall(__func__, [&] {
    cudaDeviceProp& p = required(properties);
    const unsigned ordinal = requireDevice(device);
    p = {};
    deviceName(ordinal).copy(p.name, sizeof p.name - 1);
    p.uuid = deviceUuid(ordinal);
    p.pciBusID = deviceAttribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, ordinal);
    p.totalGlobalMem = machine().memory.capacity();
    describeCapacity(p);
    describeImages(p);
    describeFeatures(p);
  });
}
