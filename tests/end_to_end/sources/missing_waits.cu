// Each kernel reads a word that is on its way, first without the right wait and then with it.
#include <cstdio>

#define PTX(text)                                                                     \
  asm volatile(text ";" ::"r"(unsigned(__cvta_generic_to_shared(tile))), "l"(global), \
               "r"(unsigned(__cvta_generic_to_shared(barriers)))                      \
               : "memory")
#define WAIT(barrier, parity)                                                     \
  PTX("{ .reg .pred p; L: mbarrier.try_wait.parity.shared.b64 p, [%2 + " #barrier \
      " * 8], " #parity "; @!p bra L; } //")
#define SIGNALS ".mbarrier::complete_tx::bytes"

__device__ __align__(16) int global[4];
__shared__ __align__(16) volatile int storage[4];
__shared__ unsigned long long barriers[2];
#define tile const_cast<int*>(storage)

__device__ void prepare() {
  global[0] = 7;
  storage[0] = 1;
  PTX("mbarrier.init.shared.b64 [%2], 1; mbarrier.init.shared.b64 [%2 + 8], 1; fence.proxy.async");
}

__device__ void see(int value) { printf(" %d", value); }

__global__ void groups() {
  prepare();
  PTX("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_group 0");
  see(storage[0]);
  PTX("cp.async.commit_group; cp.async.wait_group 1; cp.async.bulk.wait_group 0");
  see(storage[0]);
  PTX("cp.async.commit_group; cp.async.wait_group 1");
  see(storage[0]);
}

__global__ void arrival() {
  prepare();
  PTX("cp.async.ca.shared.global [%0], [%1], 4; cp.async.mbarrier.arrive.noinc.shared.b64 [%2]");
  __syncthreads();
  see(storage[0]);
  WAIT(0, 0);
  see(storage[0]);
}

__global__ void bulkLoad() {
  prepare();
  PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%2], 16; mbarrier.arrive.shared.b64 _, [%2 + 8]");
  PTX("cp.async.bulk.shared::cta.global" SIGNALS " [%0], [%1], 16, [%2]");
  WAIT(1, 0);
  see(storage[0]);
  WAIT(0, 1);
  see(storage[0]);
  WAIT(0, 0);
  see(storage[0]);
}

// The source is overwritten too early, and only the end of the kernel waits.
__global__ void bulkStore() {
  prepare();
  PTX("cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], 16; cp.async.bulk.commit_group");
  see(*static_cast<volatile int*>(global));
  storage[0] = 2;
}

__global__ void show() { see(global[0]); }

int main() {
  for (void (*kernel)() : {groups, arrival, bulkLoad, bulkStore, show}) {
    kernel<<<1, 1>>>();
    printf(";%s\n", cudaDeviceSynchronize() == cudaSuccess ? "" : " failed");
  }
}
