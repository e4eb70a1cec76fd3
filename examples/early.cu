// Reads a kernel's results in managed memory without waiting for the kernel.
#include <unistd.h>

#include <cstdio>

__global__ void increment(int* data) {
  // Each element has a thread.
  data[threadIdx.x] += 1;
}

int main() {
  constexpr int kCount = 32;
  int* data;
  cudaMallocManaged(&data, kCount * sizeof(int));
  for (int i = 0; i < kCount; ++i) data[i] = i;
  increment<<<1, kCount>>>(data);
  usleep(100000);  // It is usually long enough, and so hides the mistake.
  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += data[i] != i + 1;
  std::printf("%d elements are wrong.\n", wrong);
  cudaFree(data);
}
