// The calls whose forms differ between CUDA 12 and 13. It prints what went wrong, and nothing else.
#include <cstdio>
#include <cstring>

#define EXPECT(condition) ((condition) ? 0 : std::printf("line %d: %s\n", __LINE__, #condition))

// A result, and bytes after it that must stay as they are.
template <class T>
struct Fenced {
  T value;
  char fence[128];

  Fenced() { std::memset(this, 0x55, sizeof *this); }
  ~Fenced() {
    for (const char byte : fence) EXPECT(byte == 0x55);
  }
};

__global__ void add(int* sum, int amount) { *sum += amount; }
__global__ void fetch(int* result, cudaTextureObject_t texture) {
  *result = tex1Dfetch<int>(texture, 0);
}

static void properties() {
  Fenced<cudaDeviceProp> fenced;
  cudaDeviceProp& p = fenced.value;
  EXPECT(cudaGetDeviceProperties(&p, 0) == cudaSuccess);
  const auto attribute = [](cudaDeviceAttr which) {
    int value = -1;
    cudaDeviceGetAttribute(&value, which, 0);
    return value;
  };
#define SAME(field, name) EXPECT(static_cast<int>(p.field) == attribute(cudaDevAttr##name))
  SAME(maxGridSize[2], MaxGridDimZ);
  SAME(clockRate, ClockRate);
  SAME(major, ComputeCapabilityMajor);
  SAME(deviceOverlap, GpuOverlap);
  SAME(multiProcessorCount, MultiProcessorCount);
  SAME(computeMode, ComputeMode);
  SAME(maxTexture1DLinear, MaxTexture1DLinearWidth);
  SAME(maxSurfaceCubemapLayered[1], MaxSurfaceCubemapLayeredLayers);
  SAME(surfaceAlignment, SurfaceAlignment);
  SAME(memoryClockRate, MemoryClockRate);
  SAME(l2CacheSize, L2CacheSize);
  SAME(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor);
  SAME(singleToDoublePrecisionPerfRatio, SingleToDoublePrecisionPerfRatio);
  SAME(cooperativeLaunch, CooperativeLaunch);
  SAME(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin);
  SAME(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock);
  SAME(memoryPoolsSupported, MemoryPoolsSupported);
  SAME(clusterLaunch, ClusterLaunch);
}

static void graph(int* sum) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add<<<1, 1, 0, stream>>>(sum, 1);
  add<<<1, 1, 0, stream>>>(sum, 2);
  cudaStreamCaptureStatus status;
  const cudaGraphNode_t* last;
  cudaGraph_t graph;
  size_t count = 0;
  EXPECT(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &last, &count) == cudaSuccess);
  EXPECT(status == cudaStreamCaptureStatusActive && count == 1);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphNode_t from, to;
  EXPECT(cudaGraphGetEdges(graph, &from, &to, &count) == cudaSuccess && count == 1);
  EXPECT(cudaGraphRemoveDependencies(graph, &from, &to, 1) == cudaSuccess);
  EXPECT(cudaGraphAddDependencies(graph, &to, &from, 1) == cudaSuccess);
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
  EXPECT(cudaThreadSynchronize() == cudaSuccess && *sum == 3);
}

static void texture(int* result) {
  int* texel;
  cudaMalloc(&texel, 4);
  cudaMemset(texel, 1, 4);
  Fenced<cudaResourceDesc> given, returned;
  given.value = {cudaResourceTypeLinear};
  given.value.res.linear = {texel, cudaCreateChannelDesc<int>(), 4};
  const cudaTextureDesc sampler{};
  cudaTextureObject_t texture;
  EXPECT(cudaCreateTextureObject(&texture, &given.value, &sampler, nullptr) == cudaSuccess);
  EXPECT(cudaGetTextureObjectResourceDesc(&returned.value, texture) == cudaSuccess);
  EXPECT(returned.value.res.linear.devPtr == texel);
  fetch<<<1, 1>>>(result, texture);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess && *result == 0x01010101);
}

int main() {
  int version = 0;
  EXPECT(cudaRuntimeGetVersion(&version) == cudaSuccess && version / 1000 == 12);
  properties();

  int* sum;
  cudaMallocManaged(&sum, 4);
  *sum = 0;
  EXPECT(cudaMemAdvise(sum, 4, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId) == cudaSuccess);
  EXPECT(cudaMemPrefetchAsync(sum, 4, 0) == cudaSuccess);
  Fenced<cudaPointerAttributes> attributes;
  EXPECT(cudaPointerGetAttributes(&attributes.value, sum) == cudaSuccess);
  EXPECT(attributes.value.type == cudaMemoryTypeManaged && attributes.value.hostPointer == sum);
  Fenced<cudaFuncAttributes> function;
  EXPECT(cudaFuncGetAttributes(&function.value, add) == cudaSuccess);
  EXPECT(function.value.maxThreadsPerBlock == 1024);
  graph(sum);
  texture(sum);

  add<<<1, 2048>>>(sum, 1);
  EXPECT(cudaGetLastError() == cudaErrorInvalidConfiguration);
}
