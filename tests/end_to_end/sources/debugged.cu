// For the debugger's tests. The first argument chooses the kernels that run.
#include <cooperative_groups.h>

#include <cassert>
#include <cstdio>
#include <cstring>

enum Colour { kRed, kGreen, kBlue };

struct Particle {
  float3 at;
  Colour colour;
  unsigned small : 3, large : 9;
  short history[3];
  Particle* next;
};

__device__ int calls;
__constant__ float kWeights[3] = {0.5f, 1.5f, 2.5f};

__device__ __noinline__ int square(int value) {
  const int result = value * value;  // squares
  return result;                     // returns
}

__device__ __forceinline__ int twice(int value) {
  return 2 * value;  // doubles
}

__global__ void transform(int* data, int count) {
  __shared__ int tile[64];
  const int tid = blockIdx.x * blockDim.x + threadIdx.x;  // numbers
  tile[threadIdx.x] = data[tid];                          // loads
  __syncthreads();                                        // waits
  int sum = tile[63 - threadIdx.x];                       // mirrors
  sum += square(tid);                                     // calls square
  for (int round = 0; round < 3; ++round) {
    sum += twice(round);  // loops
  }
  if (tid % 2 == 1) {  // branches
    sum = -sum;        // negates
  }
  data[tid] = sum;       // stores
  atomicAdd(&calls, 1);  // counts
}

__global__ void describe(Particle* particles, Particle seed) {
  extern __shared__ float spare[];
  const char* name = "proton";
  double scratch[4] = {1.25, 2, 3, 4};
  Particle& own = particles[threadIdx.x + 2 * threadIdx.y];
  own = seed;
  own.next = particles;
  spare[threadIdx.x] = kWeights[threadIdx.x];
  printf("%s %d %g\n", name, threadIdx.x + 2 * threadIdx.y, scratch[threadIdx.x]);  // prints
  own.at.x += spare[threadIdx.x];                                                   // moves
}

__global__ void overrun(int* data) {
  const int index = threadIdx.x == 5 ? 128 : threadIdx.x;
  data[index] = 1;  // overruns
}

__global__ void race(int* data) {
  data[0] = threadIdx.x;  // races
}

__global__ void insist(int* data) {
  const int value = data[threadIdx.x];
  assert(value != 70);  // insists
}

__global__ void spin(volatile int* data) {
  while (data[0] == 0) {
    data[1] = 1;  // spins
  }
}

__global__ void guess(int* data) {
  __shared__ int flags[64];
  if (threadIdx.x != 9) flags[threadIdx.x] = 0;
  if (flags[threadIdx.x] != 0) {  // guesses
    data[0] = 1;
  }
}

__global__ void release(volatile int* data) { data[0] = 1; }

__global__ void allocate() {
  void* block = malloc(8);
  free(block);  // frees
}

__device__ __forceinline__ void bump(int* place) {
  *place += 1;  // bumps
}

__device__ __forceinline__ void relay(int* place) {
  bump(place);  // relays
}

__global__ void __cluster_dims__(2, 1, 1) exchange(int* data) {
  __shared__ int own;
  own = 5 + blockIdx.x;                                                                   // shares
  cooperative_groups::this_cluster().sync();                                              // meets
  int* other = cooperative_groups::this_cluster().map_shared_rank(&own, blockIdx.x ^ 1);  // maps
  data[blockIdx.x] = *other;                                                              // borrows
  relay(data + 127);                               // calls relay
  cooperative_groups::this_thread_block().sync();  // has only inlined code
  cooperative_groups::this_cluster().sync();       // parts
}

int main(int argc, char** argv) {
  const auto wants = [&](const char* mode) { return argc > 1 && std::strcmp(argv[1], mode) == 0; };
  int host[128], *data;
  for (int i = 0; i < 128; ++i) host[i] = 10 * i;
  cudaMalloc(&data, sizeof host);
  cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);
  if (argc == 1 || wants("twice") || wants("hasty")) transform<<<2, 64>>>(data, 128);
  if (wants("hasty")) return 0;
  if (wants("twice")) transform<<<1, 64>>>(data, 64);
  if (wants("describe"))
    describe<<<1, dim3(2, 2), 8>>>((Particle*)data, {{1, 2, 3}, kGreen, 5, 300, {7, 8, 9}});
  if (wants("overrun")) overrun<<<1, 32>>>(data);
  if (wants("race")) race<<<1, 64>>>(data);
  if (wants("insist")) insist<<<1, 32>>>(data);
  if (wants("exchange")) exchange<<<2, 1>>>(data);
  for (int half = 0; half < 2 && (wants("streams") || wants("handshake")); ++half) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    if (wants("streams")) transform<<<1, 64, 0, stream>>>(data + 64 * half, 64);
    if (wants("handshake")) (half == 0 ? spin : release)<<<1, 1, 0, stream>>>(data);
  }
  if (wants("guess")) guess<<<1, 64>>>(data);
  if (wants("allocate")) allocate<<<1, 1>>>();
  if (wants("copy")) cudaMemcpy(data + 1, host, sizeof host, cudaMemcpyHostToDevice);  // copies
  if (wants("spin") || wants("read")) {
    std::puts("ready");
    std::fflush(stdout);
    if (wants("read")) std::getchar();
    spin<<<1, 1>>>(data);
  }
  const cudaError_t status = cudaMemcpy(host, data, sizeof host, cudaMemcpyDeviceToHost);
  std::printf("results %d %d %d\n", host[0], host[1], host[127]);
  return status == cudaSuccess ? 0 : 3;
}
