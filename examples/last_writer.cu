// Counts on the blocks of a grid running in order. It exits with 1 when they do not.
__managed__ unsigned last;

__global__ void sign() { atomicExch(&last, blockIdx.x); }

int main() {
  constexpr unsigned kBlocks = 8;
  sign<<<kBlocks, 1>>>();
  cudaDeviceSynchronize();
  return last != kBlocks - 1;
}
