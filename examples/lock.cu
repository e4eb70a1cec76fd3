// Blocks append to a list under a lock. The first that finds the list full keeps the lock.
constexpr int kCapacity = 2;

__device__ int lock;
__device__ volatile int size, list[kCapacity];

__global__ void append() {
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  if (size == kCapacity) return;
  list[size] = blockIdx.x;
  size = size + 1;
  __threadfence();
  atomicExch(&lock, 0);
}

int main() {
  append<<<kCapacity + 2, 1>>>();
  cudaDeviceSynchronize();
}
