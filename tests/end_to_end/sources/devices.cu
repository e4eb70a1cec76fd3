// Several devices, small and old ones, and work that overtakes or waits. The argument names a part.
#include <cuda.h>

#include <cstdio>
#include <cstring>

#define SHOW(...) printf("%lld ", (long long)(__VA_ARGS__))

__device__ int own = 5;
__managed__ int common = 1;

__global__ void add(int* to, int value) { *to += value; }

__global__ void addToVariables(int value) {
  own += value;
  common += value;
}

__global__ void takeFromHeap(size_t bytes, int* granted) { *granted = malloc(bytes) != nullptr; }

__global__ void tellArchitecture(int* to) {
#ifdef __CUDA_ARCH__
  *to = __CUDA_ARCH__;
#endif
}

__global__ void waitFor(volatile int* flag, int value) {
  while (*flag < value) {
  }
}

__global__ void answer(volatile int* flag) {
  *flag = 1;
  while (*flag != 2) {
  }
  *flag = 3;
}

__global__ void ask(volatile int* flag) {
  while (*flag != 1) {
  }
  *flag = 2;
}

// Without `stop`, its blocks are too many to end.
__global__ void drudge(volatile int* started, volatile int* stop) {
  *started = 1;
  if (*stop) __trap();
}

int valueAt(const int* address) {
  int value = -1;
  cudaMemcpy(&value, address, sizeof value, cudaMemcpyDefault);
  return value;
}

int* zeroOn(int device) {
  int* memory = nullptr;
  cudaSetDevice(device);
  cudaMalloc(&memory, 4);
  cudaMemset(memory, 0, 4);
  cudaDeviceSynchronize();
  return memory;
}

int* pinnedZeros() {
  int* memory = nullptr;
  cudaMallocHost(&memory, 64);
  return static_cast<int*>(memset(memory, 0, 64));
}

void list() {
  int count = 0;
  SHOW(cudaGetDeviceCount(&count));
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, device);
    char bus[16];
    int found = -1;
    cudaDeviceGetPCIBusId(bus, sizeof bus, device);
    cudaDeviceGetByPCIBusId(&found, bus);
    printf("%d:%d:%02x ", found, properties.pciBusID, properties.uuid.bytes[0]);
  }
  SHOW(cudaSetDevice(count));
}

void separateState() {
  int* const granted = pinnedZeros();
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20);
  for (int device : {0, 1}) {
    int value = 0;
    cudaSetDevice(device);
    addToVariables<<<1, 1>>>(device + 1);
    takeFromHeap<<<1, 1>>>(32 << 20, granted);
    cudaMemcpyFromSymbol(&value, own, sizeof value);
    printf("%d %d %d ", value, common, *granted);
  }
  int *const first = zeroOn(0), *const second = zeroOn(1);
  cudaDeviceReset();
  SHOW(valueAt(first));
  SHOW(cudaFree(second));
}

void peerAccess() {
  int *const near = zeroOn(0), *const far = zeroOn(1), can = 0;
  add<<<1, 1>>>(far, 1);
  cudaSetDevice(0);
  SHOW(cudaMemcpyPeer(near, 0, far, 1, 4));
  SHOW(valueAt(near));
  cudaPointerAttributes attributes;
  cudaPointerGetAttributes(&attributes, far);
  SHOW(attributes.device == 1 && attributes.devicePointer == nullptr);
  cudaDeviceCanAccessPeer(&can, 0, 1);
  SHOW(can);
  SHOW(cudaDeviceDisablePeerAccess(1));
  SHOW(cudaDeviceEnablePeerAccess(1, 0));
  SHOW(cudaDeviceEnablePeerAccess(1, 0));
  int* const later = zeroOn(1);
  cudaSetDevice(0);
  add<<<1, 1>>>(far, 2);
  add<<<1, 1>>>(later, 4);
  SHOW(cudaDeviceDisablePeerAccess(1));
  SHOW(valueAt(far) + valueAt(later));
  add<<<1, 1>>>(far, 8);
  SHOW(cudaDeviceSynchronize());
  cudaSetDevice(1);
  SHOW(valueAt(far));
}

void poolAccess() {
  int* memory = nullptr;
  cudaMemPool_t pool;
  cudaSetDevice(1);
  cudaMallocAsync(&memory, 4, nullptr);
  cudaMemset(memory, 0, 4);
  cudaDeviceSynchronize();
  cudaDeviceGetDefaultMemPool(&pool, 1);
  const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
  SHOW(cudaMemPoolSetAccess(pool, &access, 1));
  for (int device : {0, 2}) {
    cudaSetDevice(device);
    cudaDeviceEnablePeerAccess(1, 0);
    add<<<1, 1>>>(memory, 1);
    SHOW(cudaDeviceSynchronize());
  }
}

void importedPools() {
  const auto kDescriptor = cudaMemHandleTypePosixFileDescriptor;
  cudaMemPool_t own, imported[2];
  cudaMemPoolPtrExportData data;
  void* memory = nullptr;
  for (int device : {0, 1}) {
    const cudaMemPoolProps properties{
        cudaMemAllocationTypePinned, kDescriptor, {cudaMemLocationTypeDevice, device}};
    long descriptor = 0;
    cudaMemPoolCreate(&own, &properties);
    cudaMemPoolExportToShareableHandle(&descriptor, own, kDescriptor, 0);
    cudaMemPoolImportFromShareableHandle(&imported[device], reinterpret_cast<void*>(descriptor),
                                         kDescriptor, 0);
  }
  cudaMallocFromPoolAsync(&memory, 4, own, nullptr);
  SHOW(cudaMemPoolExportPointer(&data, memory));
  for (cudaMemPool_t pool : imported) SHOW(cudaMemPoolImportPointer(&memory, pool, &data));
}

void mappingAccess() {
  const size_t size = 2 << 20;
  const CUmemAllocationProp properties{
      CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 1}};
  CUmemGenericAllocationHandle memory;
  CUdeviceptr address;
  cuInit(0);
  cuMemCreate(&memory, size, &properties, 0);
  cuMemAddressReserve(&address, size, 0, 0, 0);
  cuMemMap(address, size, 0, memory, 0);
  const CUmemAccessDesc access[] = {
      {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
      {{CU_MEM_LOCATION_TYPE_DEVICE, 2}, CU_MEM_ACCESS_FLAGS_PROT_READ}};
  SHOW(cuMemSetAccess(address, size, access, 2));
  for (int device : {0, 1, 2}) {
    cudaSetDevice(device);
    waitFor<<<1, 1>>>(reinterpret_cast<int*>(address), 0);
    SHOW(cudaDeviceSynchronize());
    add<<<1, 1>>>(reinterpret_cast<int*>(address), 1);
    SHOW(cudaDeviceSynchronize());
  }
}

void streamsAndEvents() {
  int* const flag = pinnedZeros();
  cudaStream_t streams[2];
  cudaEvent_t events[2];
  for (int device : {0, 1}) {
    cudaSetDevice(device);
    cudaStreamCreate(&streams[device]);
    cudaEventCreate(&events[device]);
    (device == 0 ? answer : ask)<<<1, 1, 0, streams[device]>>>(flag);
    cudaEventRecord(events[device], streams[device]);
  }
  SHOW(cudaStreamWaitEvent(streams[1], events[0]));
  SHOW(cudaStreamSynchronize(streams[1]));
  SHOW(*flag);
  float time;
  SHOW(cudaEventElapsedTime(&time, events[0], events[1]));
  SHOW(cudaEventRecord(events[0], streams[1]));
  cudaGetLastError();
  add<<<1, 1, 0, streams[0]>>>(flag, 1);
  SHOW(cudaGetLastError());
}

void smallMemory() {
  void* memory = nullptr;
  for (int device : {0, 1}) {
    size_t available = 0, total = 0;
    cudaSetDevice(device);
    SHOW(cudaMalloc(&memory, 48 << 20));
    SHOW(cudaMalloc(&memory, 48 << 20));
    SHOW(cudaMallocManaged(&memory, 96 << 20));
    cudaMemGetInfo(&available, &total);
    printf("%zu/%zu ", available >> 20, total >> 20);
  }
}

void olderCard() {
  cudaDeviceProp p;
  cudaGetDeviceProperties(&p, 0);
  printf("%d.%d %zu %d ", p.major, p.minor, p.sharedMemPerBlockOptin, p.clusterLaunch);
  int* const architecture = pinnedZeros();
  tellArchitecture<<<1, 1>>>(architecture);
  SHOW(cudaGetLastError());
  cudaDeviceSynchronize();
  SHOW(*architecture);
  SHOW(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 128 << 10));
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{2, 1, 0, nullptr, &cluster, 1};
  SHOW(cudaLaunchKernelEx(&config, waitFor, architecture, 0));
}

void priorities() {
  int* const flags = pinnedZeros();
  cudaStream_t slow, urgent;
  cudaStreamCreateWithPriority(&slow, cudaStreamNonBlocking, 0);
  cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, -1);
  drudge<<<dim3(1 << 30, 1 << 15), 1, 0, slow>>>(flags, flags + 1);
  while (*static_cast<volatile int*>(flags) == 0) {
  }
  tellArchitecture<<<1 << 15, 1, 0, urgent>>>(flags + 2);
  SHOW(cudaStreamSynchronize(urgent));
  SHOW(cudaStreamQuery(slow));
  flags[1] = 1;
  SHOW(cudaStreamSynchronize(slow));
}

void branches() {
  int* flag = pinnedZeros();
  void* arguments[] = {&flag};
  cudaGraph_t graph;
  cudaGraphNode_t nodes[3];
  cudaGraphCreate(&graph, 0);
  cudaKernelNodeParams kernel{reinterpret_cast<void*>(ask), 1, 1, 0, arguments};
  cudaGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &kernel);
  kernel.func = reinterpret_cast<void*>(answer);
  cudaGraphAddKernelNode(&nodes[1], graph, nullptr, 0, &kernel);
  const cudaHostNodeParams last{[](void* value) { SHOW(*static_cast<int*>(value)); }, flag};
  cudaGraphAddHostNode(&nodes[2], graph, nodes, 2, &last);
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, nullptr);
  SHOW(cudaDeviceSynchronize());
}

// The two ranges share an entry of the page table.
void registeredNeighbours() {
  alignas(4096) static int memory[2048];
  cudaHostRegister(memory, 4096, 0);
  cudaHostRegister(memory + 1024, 64, 0);
  add<<<1, 1>>>(memory, 1);
  add<<<1, 1>>>(memory + 1024, 2);
  SHOW(cudaHostUnregister(memory));
  add<<<1, 1>>>(memory + 1024, 4);
  cudaDeviceSynchronize();
  SHOW(memory[0] + memory[1024]);
  add<<<1, 1>>>(memory, 8);
  SHOW(cudaDeviceSynchronize());
}

int main(int, char** arguments) {
#define PART(name) \
  if (strcmp(arguments[1], #name) == 0) name()
  PART(list);
  PART(separateState);
  PART(peerAccess);
  PART(poolAccess);
  PART(importedPools);
  PART(mappingAccess);
  PART(streamsAndEvents);
  PART(smallMemory);
  PART(olderCard);
  PART(priorities);
  PART(branches);
  PART(registeredNeighbours);
}
