// usage: compiled LAUNCHES [overrun | lock | exit]
#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void mix(unsigned* cells, int count, int trips) {
  __shared__ unsigned tile[64], neighbour[64];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned value = cells[i];
  for (int trip = 0; trip < trips; ++trip) value = value * 1664525u + 1013904223u;
  neighbour[threadIdx.x % 64] = i;
  tile[threadIdx.x] = value;  // into the neighbour
  __syncthreads();
  if (i <= count) cells[i] = tile[threadIdx.x ^ 1] + neighbour[0];
}

// The first block waits for the last, and lanes of one warp for each other.
__global__ void takeTurns(unsigned* cells) {
  volatile unsigned* turn = cells;
  const unsigned mine = gridDim.x * blockDim.x - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
  while (*turn != mine) {
  }
  *turn = mine + 1;
}

unsigned* cells;
int launches;

void launchAndPrint() {
  for (int i = 0; i < launches; ++i) mix<<<64, 64>>>(cells, 4096, 500);
  unsigned first = 0;
  cudaMemcpy(&first, cells, sizeof first, cudaMemcpyDeviceToHost);
  std::printf("%u\n", first);
}

int main(int argc, char** argv) {
  launches = std::atoi(argv[1]);
  const std::string mode = argc > 2 ? argv[2] : "";
  cudaMalloc(&cells, 4096 * sizeof *cells);
  cudaMemset(cells, 0, 4096 * sizeof *cells);
  if (mode == "overrun") mix<<<1, 66>>>(cells, 4096, 1);
  if (mode == "lock") takeTurns<<<3, 40>>>(cells);
  if (mode == "exit") {
    std::atexit([] { takeTurns<<<1, 1>>>(cells + 4000), cudaDeviceSynchronize(); });
    std::atexit([] { cudaMemset(cells, 0, 4096 * sizeof *cells); });
  }
  launchAndPrint();
}
