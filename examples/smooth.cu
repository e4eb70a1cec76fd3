// Smooths a signal through shared memory. docs/gdb.md steps through it.
#include <cstdio>

__device__ float mean(float a, float b) {
  float sum = a + b;
  return sum / 2;
}

__global__ void smooth(float* data) {
  __shared__ float tile[64];
  int tid = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = data[tid];
  __syncthreads();
  data[tid] = mean(tile[threadIdx.x], tile[threadIdx.x ^ 1]);
}

int main() {
  float values[256], *data;
  for (int i = 0; i < 256; ++i) values[i] = 10 * i;
  cudaMalloc(&data, sizeof values);
  cudaMemcpy(data, values, sizeof values, cudaMemcpyHostToDevice);
  smooth<<<4, 64>>>(data);
  cudaMemcpy(values, data, sizeof values, cudaMemcpyDeviceToHost);
  printf("%g\n", values[70]);
  cudaFree(data);
}
