// Each rank sums its own numbers on the device. Rank 2 reads one too many.
#include <mpi.h>

#include <cstdio>

__global__ void fill(int* numbers, int value) { numbers[threadIdx.x] = value; }

__global__ void sum(const int* numbers, int count, int* total) {
  for (int i = 0; i < count; ++i) *total += numbers[i];
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, *numbers, *total, own = 0, all = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  cudaMalloc(&numbers, 8 * sizeof(int));
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));
  fill<<<1, 8>>>(numbers, rank + 1);
  sum<<<1, 1>>>(numbers, 8, total);
  cudaMemcpy(&own, total, sizeof own, cudaMemcpyDeviceToHost);
  MPI_Reduce(&own, &all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%d\n", all);
  if (rank == 2) sum<<<1, 1>>>(numbers, 9, total);
  cudaDeviceSynchronize();
  MPI_Finalize();
}
