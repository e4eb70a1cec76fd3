// Each block should add up its 64 numbers, but one line is wrong. docs/debugger.md finds it.
#include <cstdio>

__global__ void blockSums(const int* data, int* sums) {
  __shared__ int partial[64];
  const int tid = blockIdx.x * blockDim.x + threadIdx.x;
  partial[threadIdx.x] = data[tid];
  for (int step = 32; step > 1; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

int main() {
  int *data, *sums;
  cudaMallocManaged(&data, 128 * sizeof(int));
  cudaMallocManaged(&sums, 2 * sizeof(int));
  for (int i = 0; i < 128; ++i) data[i] = i;
  blockSums<<<2, 64>>>(data, sums);
  cudaDeviceSynchronize();
  std::printf("The sums are %d and %d, and should be 2016 and 6112.\n", sums[0], sums[1]);
}
