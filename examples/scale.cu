// Scales a vector six times. docs/checkpoints.md saves its launches and replays them.
#include <algorithm>
#include <cstdio>

constexpr int kCount = 64;

__global__ void scale(float* values) { values[threadIdx.x] *= 1.5F; }

int main() {
  float values[kCount], *data;
  std::fill_n(values, kCount, 1.0F);
  cudaMalloc(&data, sizeof values);
  cudaMemcpy(data, values, sizeof values, cudaMemcpyHostToDevice);
  for (int round = 0; round < 6; ++round) scale<<<1, kCount>>>(data);
  cudaMemcpy(values, data, sizeof values, cudaMemcpyDeviceToHost);
  std::printf("%g\n", values[0]);
  cudaFree(data);
  return cudaGetLastError();
}
