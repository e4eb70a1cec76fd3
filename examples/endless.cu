// Counts down in steps of 2 until it reaches 0, which the second warp's odd numbers never do.
__global__ void countDown(volatile unsigned* counts) {
  counts[threadIdx.x] = 10 + threadIdx.x / 32;
  while (counts[threadIdx.x] != 0) counts[threadIdx.x] = (counts[threadIdx.x] - 2) % 16;
  __syncthreads();
}

int main() {
  unsigned* counts;
  cudaMalloc(&counts, 64 * sizeof(unsigned));
  countDown<<<1, 64>>>(counts);
  cudaDeviceSynchronize();
}
