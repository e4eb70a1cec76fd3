// nvcc: -lineinfo
// Writes past an allocation, then exits with the status in its argument, or dies by the signal in
// its negation.
#include <csignal>
#include <cstdio>
#include <cstdlib>

__global__ void fill(int* values) { values[threadIdx.x] = 1; }

int main(int argc, char** argv) {
  int* values = nullptr;
  cudaMalloc(&values, 32 * sizeof(int));
  fill<<<1, 33>>>(values);
  cudaDeviceSynchronize();
  const int ending = argc > 1 ? std::atoi(argv[1]) : 0;
  if (ending < 0) std::raise(-ending);
  return ending;
}
