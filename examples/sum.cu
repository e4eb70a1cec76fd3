// Adds into a total that nothing has set to 0.
#include <cstdio>

__global__ void sum(int* total) {
  // A new allocation often holds zeros, so on a GPU this tends to pass.
  atomicAdd(total, threadIdx.x);
}

int main() {
  int *total, result;
  cudaMalloc(&total, sizeof(int));
  sum<<<1, 32>>>(total);
  cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("The sum is %d.\n", result);
  cudaFree(total);
}
