// The calls of CUDA 12's runtime that differ from those of CUDA 13. See symbols_12.def.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

#include "runtime/cudart/face.h"
#include "runtime/properties.h"

using namespace ocelot::runtime;

namespace {

constexpr int kVersion = 12090;

// CUDA 13 has added fields to the ends of these. The numbers are their sizes before.
template <class T>
constexpr std::size_t kOldSize = 0;
template <>
constexpr std::size_t kOldSize<cudaPointerAttributes> = 24;
template <>
constexpr std::size_t kOldSize<cudaResourceDesc> = 64;
template <>
constexpr std::size_t kOldSize<cudaResourceViewDesc> = 48;

// An argument in today's form. A result is copied back at the end of the full expression.
template <class T>
class Widened {
 public:
  explicit Widened(T* old) : old_(old) {
    if (std::is_const_v<T> && old != nullptr) std::memcpy(&wide_, old, kOldSize<Plain>);
  }
  Widened(const Widened&) = delete;
  ~Widened() {
    if constexpr (!std::is_const_v<T>) {
      if (old_ != nullptr) std::memcpy(old_, &wide_, kOldSize<T>);
    }
  }
  T* get() { return old_ != nullptr ? &wide_ : nullptr; }

 private:
  using Plain = std::remove_const_t<T>;
  T* const old_;
  Plain wide_{};
};

// Writes the fields of a structure one after another, each at its alignment.
class FieldWriter {
 public:
  explicit FieldWriter(void* structure) : bytes_(static_cast<std::byte*>(structure)) {}

  template <class First, class Last>
  void run(const First& first, const Last& last) {
    size_ += -size_ % alignof(First);
    const std::size_t length = addressOf(&last + 1) - addressOf(&first);
    std::memcpy(bytes_ + size_, &first, length);
    size_ += length;
  }
  template <class T>
  void field(const T& value) {
    run(value, value);
  }
  void attribute(CUdevice_attribute which) { field(deviceAttribute(which)); }

 private:
  std::byte* const bytes_;
  std::size_t size_ = 0;
};

// The older structure has eight more fields, which are now attributes alone. Its first form ends
// before those that CUDA 12 added.
void getProperties(void* properties, int device, bool isFirstForm) {
  require(properties != nullptr);
  cudaDeviceProp p;
  check(cudaGetDeviceProperties, &p, device);
  FieldWriter out(properties);
  out.run(p.name, p.maxGridSize);
  out.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  out.run(p.totalConstMem, p.texturePitchAlignment);
  out.attribute(CU_DEVICE_ATTRIBUTE_GPU_OVERLAP);
  out.field(p.multiProcessorCount);
  out.attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
  out.run(p.integrated, p.canMapHostMemory);
  out.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
  out.run(p.maxTexture1D, p.maxTexture1DMipmap);
  out.attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH);
  out.run(p.maxTexture2D, p.maxSurfaceCubemapLayered);
  out.run(p.surfaceAlignment, p.unifiedAddressing);
  out.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  out.run(p.memoryBusWidth, p.localL1CacheSupported);
  out.run(p.sharedMemPerMultiprocessor, p.hostNativeAtomicSupported);
  out.attribute(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
  out.run(p.pageableMemoryAccess, p.cooperativeLaunch);
  out.field(0);  // cooperativeMultiDeviceLaunch
  out.run(p.sharedMemPerBlockOptin, p.reservedSharedMemPerBlock);
  if (!isFirstForm) out.run(p.hostRegisterSupported, p.unifiedFunctionPointers);
}

bool fits(const dim3& shape, CUdevice_attribute limitOfX) {
  int limit = limitOfX;
  return std::ranges::all_of(std::array{shape.x, shape.y, shape.z}, [&limit](unsigned side) {
    return side != 0 && side <= deviceSize(static_cast<CUdevice_attribute>(limit++));
  });
}

// A grid or block that the device cannot have had an error of its own.
cudaError_t launchStatus(cudaError_t status, const dim3& grid, const dim3& block) {
  if (status != cudaErrorInvalidValue) return status;
  const bool isPossible =
      fits(grid, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X) &&
      fits(block, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X) &&
      shapeOf(block).volume() <= deviceSize(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  return isPossible ? status : cudaErrorInvalidConfiguration;
}

}  // namespace

#define OLD_FORM(name, parameters, today)             \
  OCELOT_API cudaError_t cuda12_##name parameters {   \
    return runtimeCall(#name, [&] { return today; }); \
  }

// `name` has the parameters of `target`, of either API, and does what it does.
#define RENAMED(name, target, count)                               \
  OLD_FORM(name, (BOOST_PP_ENUM(count, OCELOT_PARAMETER, target)), \
           target(BOOST_PP_ENUM_PARAMS(count, argument)))

#define LAUNCH(name)                                                                    \
  OLD_FORM(name, (BOOST_PP_ENUM(6, OCELOT_PARAMETER, name)),                            \
           launchStatus(name(BOOST_PP_ENUM_PARAMS(6, argument)), argument1, argument2)) \
  OCELOT_PER_THREAD(cuda12_##name, _ptsz, 6)

// It must not start the machine.
OCELOT_API cudaError_t cuda12_cudaRuntimeGetVersion(int* version) {
  const cudaError_t status = cudaRuntimeGetVersion(version);
  if (status == cudaSuccess) *version = kVersion;
  return status;
}

// clang-format off
OLD_FORM(cudaGetDeviceProperties, (void* properties, int device), getProperties(properties, device, true))
OLD_FORM(cudaGetDeviceProperties_v2, (void* properties, int device), getProperties(properties, device, false))
OLD_FORM(cudaGetDriverEntryPoint,
         (const char* name, void** entry, unsigned long long flags, cudaDriverEntryPointQueryResult* result),
         cudaGetDriverEntryPointByVersion(name, entry, kVersion, flags, result))
OLD_FORM(cudaPointerGetAttributes, (cudaPointerAttributes* attributes, const void* pointer),
         cudaPointerGetAttributes(Widened(attributes).get(), pointer))
OLD_FORM(cudaCreateTextureObject,
         (cudaTextureObject_t* object, const cudaResourceDesc* resource, const cudaTextureDesc* sampling,
          const cudaResourceViewDesc* view),
         cudaCreateTextureObject(object, Widened(resource).get(), sampling, Widened(view).get()))
OLD_FORM(cudaCreateSurfaceObject, (cudaSurfaceObject_t* object, const cudaResourceDesc* resource),
         cudaCreateSurfaceObject(object, Widened(resource).get()))
OLD_FORM(cudaGetTextureObjectResourceDesc, (cudaResourceDesc* resource, cudaTextureObject_t object),
         cudaGetTextureObjectResourceDesc(Widened(resource).get(), object))
OLD_FORM(cudaGetSurfaceObjectResourceDesc, (cudaResourceDesc* resource, cudaSurfaceObject_t object),
         cudaGetSurfaceObjectResourceDesc(Widened(resource).get(), object))
OLD_FORM(cudaGetTextureObjectResourceViewDesc, (cudaResourceViewDesc* view, cudaTextureObject_t object),
         cudaGetTextureObjectResourceViewDesc(Widened(view).get(), object))
OLD_FORM(cudaGraphAddNode,
         (cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
          cudaGraphNodeParams* parameters),
         cudaGraphAddNode(node, graph, after, nullptr, count, parameters))
OLD_FORM(cudaLaunchKernelExC, (const cudaLaunchConfig_t* config, const void* function, void** arguments),
         launchStatus(cudaLaunchKernelExC(config, function, arguments), required(config).gridDim,
                      required(config).blockDim))
// Doubles have needed no conversion since compute capability 1.3.
OLD_FORM(cudaSetDoubleForDevice, (double* value), require(value != nullptr))
OLD_FORM(cudaSetDoubleForHost, (double* value), require(value != nullptr))
// clang-format on

LAUNCH(cudaLaunchKernel)
LAUNCH(cudaLaunchCooperativeKernel)
LAUNCH(__cudaLaunchKernel)

RENAMED(cudaEventElapsedTime_v2, cudaEventElapsedTime, 3)
RENAMED(cudaGraphAddDependencies, cuGraphAddDependencies, 4)
RENAMED(cudaGraphAddDependencies_v2, cudaGraphAddDependencies, 5)
RENAMED(cudaGraphAddNode_v2, cudaGraphAddNode, 6)
RENAMED(cudaGraphGetEdges, cuGraphGetEdges, 4)
RENAMED(cudaGraphGetEdges_v2, cudaGraphGetEdges, 5)
RENAMED(cudaGraphNodeGetDependencies, cuGraphNodeGetDependencies, 3)
RENAMED(cudaGraphNodeGetDependencies_v2, cudaGraphNodeGetDependencies, 4)
RENAMED(cudaGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes, 3)
RENAMED(cudaGraphNodeGetDependentNodes_v2, cudaGraphNodeGetDependentNodes, 4)
RENAMED(cudaGraphRemoveDependencies, cuGraphRemoveDependencies, 4)
RENAMED(cudaGraphRemoveDependencies_v2, cudaGraphRemoveDependencies, 5)
RENAMED(cudaMemAdvise, cuMemAdvise, 4)
RENAMED(cudaMemAdvise_v2, cudaMemAdvise, 4)
RENAMED(cudaMemPrefetchAsync, cuMemPrefetchAsync, 4)
RENAMED(cudaMemPrefetchAsync_v2, cudaMemPrefetchAsync, 5)
RENAMED(cudaMemcpy3DBatchAsync, cuMemcpy3DBatchAsync, 5)
RENAMED(cudaMemcpyBatchAsync, cuMemcpyBatchAsync, 9)
RENAMED(cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo, 3)
RENAMED(cudaStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo_v2, 6)
RENAMED(cudaStreamGetCaptureInfo_v3, cudaStreamGetCaptureInfo, 7)
RENAMED(cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies, 4)
RENAMED(cudaStreamUpdateCaptureDependencies_v2, cudaStreamUpdateCaptureDependencies, 5)
RENAMED(cudaThreadExit, cudaDeviceReset, 0)
RENAMED(cudaThreadGetCacheConfig, cudaDeviceGetCacheConfig, 1)
RENAMED(cudaThreadGetLimit, cudaDeviceGetLimit, 2)
RENAMED(cudaThreadSetCacheConfig, cudaDeviceSetCacheConfig, 1)
RENAMED(cudaThreadSetLimit, cudaDeviceSetLimit, 2)
RENAMED(cudaThreadSynchronize, cudaDeviceSynchronize, 0)

OCELOT_PER_THREAD(cuda12_cudaGetDriverEntryPoint, _ptsz, 4)
OCELOT_PER_THREAD(cuda12_cudaLaunchKernelExC, _ptsz, 3)
OCELOT_PER_THREAD(cuda12_cudaMemPrefetchAsync, _ptsz, 4)
OCELOT_PER_THREAD(cuda12_cudaMemPrefetchAsync_v2, _ptsz, 5)
OCELOT_PER_THREAD(cuda12_cudaMemcpy3DBatchAsync, _ptsz, 5)
OCELOT_PER_THREAD(cuda12_cudaMemcpyBatchAsync, _ptsz, 9)
OCELOT_PER_THREAD(cuda12_cudaStreamGetCaptureInfo, _ptsz, 3)
OCELOT_PER_THREAD(cuda12_cudaStreamGetCaptureInfo_v2, _ptsz, 6)
OCELOT_PER_THREAD(cuda12_cudaStreamGetCaptureInfo_v3, _ptsz, 7)
OCELOT_PER_THREAD(cuda12_cudaStreamUpdateCaptureDependencies, _ptsz, 4)
OCELOT_PER_THREAD(cuda12_cudaStreamUpdateCaptureDependencies_v2, _ptsz, 5)
