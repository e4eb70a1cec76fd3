// Accesses that leave their object and land in another, and correct code that looks like that.
// Lines that the tests name are marked "// @name.".
#include <ocelot/pool.h>

#include <cstdio>
#include <cuda/ptx>
#include <functional>
#include <map>
#include <string>

__device__ int first[4], second[4], out[64];
__constant__ int low[4], high[4];

__global__ void shared(int up, int down) {
  __shared__ int left[32], right[32];
  extern __shared__ int rest[];
  left[threadIdx.x] = right[threadIdx.x] = rest[threadIdx.x] = 0;
  __syncthreads();
  if (up >= 0) left[threadIdx.x + up] = 1;                   // @left.
  if (up < 0) rest[static_cast<int>(threadIdx.x) + up] = 1;  // @rest.
  __syncthreads();
  out[threadIdx.x] = left[1] + right[static_cast<int>(threadIdx.x) - down] + rest[1];  // @right.
}

__global__ void local(int index) {
  int counts[8] = {}, seen[8] = {};
  counts[(index + threadIdx.x) % 16]++;  // @counts.
  seen[threadIdx.x]++;
  out[threadIdx.x] = counts[out[40]] + seen[out[41]];
}

__global__ void variables(long long index, bool constant) {
  if (constant) {
    out[0] = low[index] + high[0];  // @low.
  } else {
    first[index] = second[0];  // @first.
  }
}

__global__ void store(int* data, long long index) {
  data[index] = 1;  // @store.
}

__global__ void storeIndirectly(int** data, long long index) {
  (*data)[index] = 1;  // @indirect.
}

__global__ void bulk(const int* from, unsigned bytes) {
  __shared__ alignas(16) int stage[16], spare[16];
  __shared__ std::uint64_t landed;
  spare[threadIdx.x] = 0;
  const unsigned to = __cvta_generic_to_shared(stage), barrier = __cvta_generic_to_shared(&landed);
  asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier));
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes));
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(to),
      "l"(from), "r"(bytes), "r"(barrier));  // @bulk.
  while (!cuda::ptx::mbarrier_try_wait_parity(&landed, 0)) {
  }
  out[0] = stage[out[1]] + spare[out[2]];
}

__global__ void heap(int index) {
  int* block = new int[4];  // @new.
  out[1] = reinterpret_cast<std::uintptr_t>(block) >> 40;
  if (index == 0) delete[] block;                  // @delete.
  *static_cast<volatile int*>(block + index) = 1;  // @useBlock.
}

__device__ __noinline__ int sumBackwards(const int* begin, const int* end) {
  int sum = 0;
  while (end != begin) sum += *--end;
  return sum;
}

__global__ void lookalikes(int* a, int* b, int* biased, long long bias, int n) {
  __shared__ int ping[32], pong[32];
  __shared__ union {
    int words[8];
    char bytes[32];
  } both;
  int mine[8], yours[8];
  const int t = threadIdx.x;
  for (int i = 0; i < n; ++i) mine[i] = yours[i] = both.words[i] = 1;
  ping[t] = pong[t] = 1;
  __syncthreads();
  int *from = ping, *to = pong;
  for (int round = 0; round < n; ++round) {
    to[t] = from[31 - t];
    int* const other = from;
    from = to;
    to = other;
    __syncthreads();
  }
  a[(b - a) + t] = 1;
  biased[bias + t] += 1;
  const int* chosen = t % 2 == 0 ? mine : yours;
  out[t] = ping[(pong - ping) + t] + (ping + 32)[-1 - t] + both.bytes[t] + chosen[t % n] +
           sumBackwards(mine, mine + n) + sumBackwards(pong, pong + 32);
}

template <class Symbol>
long long distance(Symbol& from, Symbol& to) {
  int *a, *b;
  cudaGetSymbolAddress(reinterpret_cast<void**>(&a), from);
  cudaGetSymbolAddress(reinterpret_cast<void**>(&b), to);
  return b - a;
}

int main(int, char** argv) {
  int *a, *b, **table;
  cudaMalloc(&a, 1024);  // @a.
  cudaMalloc(&b, 1024);  // @b.
  cudaMalloc(&table, sizeof a);
  cudaMemcpy(table, &a, sizeof a, cudaMemcpyHostToDevice);
  const auto pool = [&] {
    ocelotPoolCreate(a, 1024);
    ocelotPoolAllocate(a, 64);
    ocelotPoolAllocate(a + 16, 64);
  };
  const std::map<std::string, std::function<void()>> modes{
      {"shared-end", [] { shared<<<1, 32, 128>>>(1, 0); }},
      {"shared-start", [] { shared<<<1, 32, 128>>>(0, 1); }},
      {"dynamic-start", [] { shared<<<1, 32, 128>>>(-1, 0); }},
      {"local", [] { local<<<1, 4>>>(5); }},
      {"variable", [] { variables<<<1, 1>>>(distance(first, second), false); }},
      {"constant", [] { variables<<<1, 1>>>(distance(low, high), true); }},
      {"allocation", [&] { store<<<1, 1>>>(a, b - a); }},
      {"bulk", [&] { bulk<<<1, 1>>>(a, 80); }},
      {"heap-end", [] { heap<<<1, 1>>>(4); }},
      {"heap-freed", [] { heap<<<1, 1>>>(0); }},
      {"piece", [&] { pool(), store<<<1, 1>>>(a, 16); }},
      {"no-piece", [&] { pool(), storeIndirectly<<<1, 1>>>(table, 40); }},
      {"freed-piece", [&] { pool(), ocelotPoolFree(a + 16), store<<<1, 1>>>(a + 16, 1); }},
      {"correct",
       [&] {
         shared<<<1, 32, 128>>>(0, 0);
         local<<<1, 4>>>(4);
         bulk<<<1, 1>>>(a, 64);
         lookalikes<<<1, 32>>>(a, b, a + 1, b - a - 1, 8);
         pool();
         for (int round = 0; round < 100; ++round) {
           ocelotPoolAllocate(a + 32, 4 + 4 * (round % 7));
           store<<<1, 1>>>(a + 32, round % 7);
           storeIndirectly<<<1, 1>>>(table, 32 + round % 7);
           ocelotPoolFree(a + 32);
         }
         ocelotPoolDestroy(a);
         store<<<1, 1>>>(a, 255);
       }},
  };
  modes.at(argv[1])();
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
