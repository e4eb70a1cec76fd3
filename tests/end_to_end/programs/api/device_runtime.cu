// nvcc: -rdc=true -lcudadevrt
// Deliberate error: bad launches from kernels, and a child's store through a null pointer.
// The device runtime's errors, limits and memory calls. The output follows CUDA's documentation
// and was not recorded on a GPU.
#include <cstdio>

__device__ int depth, refusal, trips;
__device__ unsigned char bytes[16];

__global__ void store(int* where) { *where = 1; }

__global__ void badCalls() {
  store<<<1, threadIdx.x == 0 ? 2000 : 1>>>(&trips);
  __syncthreads();
  if (threadIdx.x == 1) printf("the other thread: %d\n", cudaGetLastError());
  __syncthreads();
  if (threadIdx.x == 1) return;
  printf("large block: %s\n", cudaGetErrorName(cudaPeekAtLastError()));
  cudaGetLastError();
  printf("cleared: %s\n", cudaGetErrorString(cudaGetLastError()));
  cudaStream_t stream;
  printf("blocking stream: %d\n", cudaStreamCreateWithFlags(&stream, cudaStreamDefault));
}

__global__ void nest() {
  ++depth;
  nest<<<1, 1>>>();
  if (const cudaError_t error = cudaGetLastError()) refusal = error;
}

__global__ void repeat(int left) {
  trips = 5000 - left;
  if (left > 0) repeat<<<1, 1, 0, cudaStreamTailLaunch>>>(left - 1);
}

__global__ void show(unsigned char* block) {
  for (const unsigned char byte : bytes) printf("%d", byte);
  printf(", freed: %d\n", cudaFree(block));
}

__global__ void useMemory() {
  unsigned char* block;
  printf("too much: %d\n", cudaMalloc(&block, size_t{1} << 40));
  cudaMalloc(&block, 8);
  cudaMemsetAsync(block, 7, 8);
  cudaMemset3DAsync({bytes, 4, 4, 2}, 1, {1, 2, 2});
  cudaMemcpy2DAsync(bytes + 2, 8, block, 2, 2, 2, cudaMemcpyDeviceToDevice);
  show<<<1, 1>>>(block);
}

__global__ void ask() {
  int warp, count;
  size_t pending;
  cudaFuncAttributes attributes;
  cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, 0);
  cudaGetDeviceCount(&count);
  cudaDeviceGetLimit(&pending, cudaLimitDevRuntimePendingLaunchCount);
  cudaFuncGetAttributes(&attributes, store);
  printf("warp %d, devices %d, pending %d, threads %d\n", warp, count, int(pending),
         attributes.maxThreadsPerBlock);
}

__global__ void faultInChild() {
  store<<<1, 1>>>(nullptr);
  ask<<<1, 1, 0, cudaStreamTailLaunch>>>();
}

int valueOf(const int& symbol) {
  int value = -1;
  cudaMemcpyFromSymbol(&value, symbol, sizeof value);
  return value;
}

int main() {
  badCalls<<<1, 2>>>();
  useMemory<<<1, 1>>>();
  repeat<<<1, 1>>>(5000);
  printf("tail launches: %d\n", valueOf(trips));

  cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 50000);
  ask<<<1, 1>>>();
  nest<<<1, 1>>>();
  printf("endless nesting: error %d at depth %d\n", valueOf(refusal), valueOf(depth));

  faultInChild<<<1, 1>>>();
  printf("a child's fault: %d\n", cudaDeviceSynchronize());
  printf("afterwards: %d\n", cudaDeviceSynchronize());
}
