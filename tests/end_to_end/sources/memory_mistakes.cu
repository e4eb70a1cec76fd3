// Makes the mistake that its argument names. The tests find lines by their "@" comments.
#include <cstdio>
#include <cstdlib>
#include <string>

__device__ int counters[4];
__constant__ int table[12];

__global__ void store(int* out, int index) {
  out[index + blockIdx.x * blockDim.x + threadIdx.x] = 1;  // @store.
}

__global__ void add(const int* a, const int* b, int* c, int n) {
  for (int i = 0; i <= n; ++i) c[i] = a[i] + b[i];  // @add.
}

__global__ void count(int index) {
  atomicAdd(&counters[index], 1);  // @count.
}

__global__ void lookUp(int* out, int index) {
  *out = table[index];  // @lookUp.
}

__global__ void tiled(int* out, int index) {
  __shared__ int tile[32];
  tile[threadIdx.x + index] = 1;  // @tiled.
  __syncthreads();
  *out = tile[0];
}

__global__ void staged(int* out) {
  extern __shared__ int stage[];
  stage[threadIdx.x] = 1;  // @staged.
  __syncthreads();
  *out = stage[0];
}

__global__ void digits(int* out, int index) {
  volatile int digit[8] = {};
  digit[index] = 1;  // @digits.
  *out = digit[index / 2];
}

struct Weights {
  int value[4];
};

__global__ void weigh(int* out, int index, const __grid_constant__ Weights weights) {
  *out = weights.value[index];  // @weigh.
}

__device__ __noinline__ void poke(int* where) {
  *where = 1;  // @poke.
}

__global__ void caller(int* out, int index) {
  poke(out + index);  // @caller.
}

__global__ void heap(int** slot, int index, int frees) {
  int* block = *slot = static_cast<int*>(malloc(16));
  block[index] = 1;                             // @heap.
  for (int i = 0; i < frees; ++i) free(*slot);  // @kernelFree.
}

__global__ void hang(volatile int* out) {
  out[128] = 1;  // @hang.
  while (*out == 0) {
  }
}

template <class T>
T* allocate(size_t count) {
  T* pointer;
  cudaMalloc(&pointer, count * sizeof(T));  // @allocate.
  return pointer;
}

int main(int, char** argv) {
  const std::string mode = argv[1];
  int host[256] = {}, *data;
  cudaMalloc(&data, 512);                       // @data.
  int* spare = allocate<int>(128);              // @spare.
  if (mode.find("freed") == 0) cudaFree(data);  // @free.

  if (mode == "none") store<<<1, 128>>>(data, 0);
  if (mode == "end") store<<<1, 129>>>(data, 0);
  if (mode == "start") store<<<1, 1>>>(spare - 2, 0);
  if (mode == "wrapped") store<<<1, 1>>>(spare, -2);
  if (mode == "million" && cudaMallocManaged(&data, 4) == cudaSuccess)
    store<<<4000, 250>>>(data, 1);
  if (mode == "loop") add<<<1, 1>>>(data, spare, allocate<int>(128), 128);
  if (mode == "null") store<<<1, 1>>>(nullptr, 4);
  if (mode == "host") store<<<1, 1>>>(host, 0);
  if (mode == "misaligned") store<<<1, 1>>>((int*)((char*)data + 2), 0);
  if (mode == "freed") store<<<1, 1>>>(data, 3);
  if (mode == "variable") count<<<1, 1>>>(4);
  if (mode == "constant") lookUp<<<1, 1>>>(data, 12);
  if (mode == "shared") tiled<<<1, 32>>>(data, 1);
  if (mode == "dynamic") staged<<<1, 64, 64>>>(data);
  if (mode == "local") digits<<<1, 1>>>(data, 8);
  if (mode == "parameter") weigh<<<1, 1>>>(data, 4, {});
  if (mode == "call") caller<<<1, 1>>>(data, 128);
  if (mode == "heap") heap<<<1, 1>>>((int**)data, 4, 1);
  if (mode == "heap-free") heap<<<1, 1>>>((int**)data, 0, 2);
  if (mode == "hang") hang<<<1, 1>>>(data);
  if (mode == "managed" && cudaMallocManaged(&data, 40) == cudaSuccess) store<<<1, 11>>>(data, 0);
  if (mode == "pinned" && cudaMallocHost(&data, 40) == cudaSuccess) store<<<1, 11>>>(data, 0);
  if (mode == "registered" && cudaHostRegister(host, 40, 0) == cudaSuccess)
    store<<<1, 11>>>(host, 0);

  if (mode == "copy") cudaMemcpy(data, host, 516, cudaMemcpyHostToDevice);        // @copy.
  if (mode == "freed-copy") cudaMemcpy(host, data, 4, cudaMemcpyDeviceToHost);    // @staleCopy.
  if (mode == "direction") cudaMemcpy(host, data, 4, cudaMemcpyHostToDevice);     // @direction.
  if (mode == "symbol") cudaMemcpyToSymbol(table, host, 52);                      // @symbol.
  for (int i = 0; mode == "fill" && i < 1000; ++i) cudaMemset(data + 1, 0, 512);  // @fill.
  if (mode == "freed-twice") cudaFree(data);                                      // @twice.
  if (mode == "interior") cudaFree(data + 1);                                     // @interior.
  if (mode == "wrong-free") cudaFreeHost(data);                                   // @wrongFree.
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
