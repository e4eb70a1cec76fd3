// A mistake that a GPU lets pass: the bounds test admits one thread too many.
#include <cstdio>

__global__ void fillSquares(int* squares, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= count) squares[i] = i * i;
}

int main() {
  constexpr int kCount = 1000, kThreads = 256;
  int* squares;
  cudaMalloc(&squares, kCount * sizeof(int));
  fillSquares<<<(kCount + kThreads - 1) / kThreads, kThreads>>>(squares, kCount);
  std::printf("The kernel ended with: %s\n", cudaGetErrorString(cudaDeviceSynchronize()));
  cudaFree(squares);
}
