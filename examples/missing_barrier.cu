// Reverses an array through shared memory, with no barrier between the writes and the reads.
constexpr int kCount = 64;

__global__ void reverse(int* data) {
  __shared__ int tile[kCount];
  tile[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = tile[kCount - 1 - threadIdx.x];
}

int main() {
  int* data;
  cudaMalloc(&data, kCount * sizeof(int));
  cudaMemset(data, 1, kCount * sizeof(int));
  reverse<<<1, kCount>>>(data);
  cudaFree(data);
}
