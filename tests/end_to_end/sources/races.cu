// Idioms of synchronisation, each right and with one mistake. `races right` must draw no finding,
// and `races wrong` one for each kernel with marked lines, between those lines.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cstdio>
#include <cstring>
#include <cuda/atomic>
#include <cuda/barrier>
#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

// `data` and `flags` start as zeros. `out` has a place for each thread.
#define KERNEL(name) extern "C" __global__ void name(bool right, int* data, int* flags, int* out)
#define T threadIdx.x
#define OUT out[blockIdx.x * blockDim.x + T]

// A mark must stay on the line of its access.
// clang-format off

__device__ cudaTextureObject_t dataAsTexture;

__device__ unsigned sharedAddress(const void* pointer) { return __cvta_generic_to_shared(pointer); }

KERNEL(readAfterWrite) {
  __shared__ int tile[64];
  tile[T] = T + 1;  // @readAfterWrite
  if (right) __syncthreads();
  OUT = tile[T ^ 32];  // @readAfterWrite
}

// The last warp writes what only the first has read, and the schedule keeps them in order.
KERNEL(writeAfterRead) {
  __shared__ int tile[96];
  tile[T] = T;
  __syncthreads();
  OUT = tile[T * 5 % 32];  // @writeAfterRead
  if (right) __syncthreads();
  if (T == 95) tile[7] = -1;  // @writeAfterRead
}

KERNEL(broadcastThenWrite) {
  __shared__ int value;
  if (T == 0) value = 1;
  __syncwarp();
  OUT = value;  // @broadcastThenWrite
  if (right) __syncwarp();
  if (T == 0) value = 2;  // @broadcastThenWrite
}

KERNEL(halfWarps) {
  extern __shared__ int dynamic[];
  dynamic[T] = T + 1;  // @halfWarps
  __syncwarp(T < 16 ? 0xffff : 0xffff0000);
  OUT = dynamic[T ^ (right ? 8 : 16)];  // @halfWarps
}

KERNEL(chainOfPairs) {
  __shared__ int value;
  if (T == 0) value = data[0] + 5;  // @chainOfPairs
  if (T < 2) __syncwarp(3);
  if (right && (T == 1 || T == 2)) __syncwarp(6);
  if (T == 2) OUT = value;  // @chainOfPairs
}

KERNEL(shuffleOrdersNoStores) {
  __shared__ int tile[32];
  tile[T] = T + 1;  // @shuffleOrdersNoStores
  const int other = __shfl_xor_sync(~0U, T, 1);
  if (right) __syncwarp();
  OUT = tile[other];  // @shuffleOrdersNoStores
}

KERNEL(shuffleConsumesLoads) {
  __shared__ int tile[32];
  tile[T] = T;
  __syncwarp();
  const int sum = __reduce_add_sync(~0U, tile[T]);
  if (T == 0) tile[31] = sum;
  __syncwarp();
  OUT = tile[31];
}

KERNEL(sharedBytes) {
  __shared__ char text[64];
  const int slot = T % 32 * 2 + T / 32;
  text[slot] = T + 1;  // @sharedBytes
  __syncwarp();
  OUT = text[right || T != 33 ? slot ^ 2 : 0];  // @sharedBytes
}

KERNEL(globalBytes) {
  char* const text = reinterpret_cast<char*>(data);
  text[T + 1] = T + 1;  // @globalBytes
  OUT = reinterpret_cast<volatile char*>(text)[right || T != 9 ? T + 1 : T];  // @globalBytes
}

KERNEL(halvesOfAWord) {
  short* const halves = reinterpret_cast<short*>(data);
  if (T == 0) halves[blockIdx.x] = -1;  // @halvesOfAWord
  if (T == 0 && blockIdx.x == 1) OUT = reinterpret_cast<char*>(data)[right ? 2 : 1];  // @halvesOfAWord
}

KERNEL(vectorOverlap) {
  if (blockIdx.x == 0) reinterpret_cast<int4*>(data)[T] = {1, 2, 3, 4};  // @vectorOverlap
  if (blockIdx.x == 1) OUT = data[T + (right ? 128 : 127)];              // @vectorOverlap
}

KERNEL(lanesStoreToOnePlace) {
  data[0] = right || T < 20 ? 7 : 8;  // @lanesStoreToOnePlace
}

// All threads store one value, and read it.
KERNEL(oneValue) {
  __shared__ int limit;
  limit = flags[0] + 9;
  data[0] = 1;
  OUT = *static_cast<volatile int*>(&limit);
}

KERNEL(resetThenOwnAtomic) {
  __shared__ int count;
  if (T == 0) count = 0;  // @resetThenOwnAtomic
  if (right) __syncthreads();
  OUT = atomicAdd(&count, 1);  // @resetThenOwnAtomic
}

KERNEL(readOfCounter) {
  atomicAdd(data, 1);  // @readOfCounter
  __syncthreads();
  if (T == 0) OUT = right ? atomicAdd(data, 0) : data[0];  // @readOfCounter
}

// Many blocks read, and then the last writes.
KERNEL(crowdThenWrite) {
  OUT = data[T];  // @crowdThenWrite
  if (blockIdx.x == gridDim.x - 1) data[T + (right ? 32 : 0)] = 1;  // @crowdThenWrite
}

KERNEL(swapLoop) {
  int seen = data[0], guess;
  do {
    guess = seen;
    seen = atomicCAS(data, guess, guess + 2);
  } while (seen != guess);
}

KERNEL(blockScope) {
  atomicAdd_block(&data[right ? blockIdx.x : 0], 1);  // @blockScope
}

KERNEL(namedBarriers) {
  __shared__ int tile[32];
  if (T < 32) {
    if (!right) asm volatile("bar.arrive 1, 64;" ::: "memory");
    tile[T] = T + 1;  // @namedBarriers
    if (right) asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else if (T < 64) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    OUT = tile[63 - T];  // @namedBarriers
  }
}

KERNEL(barrierOfOthers) {
  __shared__ int tile[128];
  tile[T] = T + 1;  // @barrierOfOthers
  asm volatile("bar.sync %0, 64;" ::"r"(1 + T / 64) : "memory");
  OUT = tile[T ^ (right ? 32 : 64)];  // @barrierOfOthers
}

KERNEL(relaxedLoad) {
  if (blockIdx.x == 0) {
    data[0] = 1;  // @relaxedLoad
    Flag(*flags).store(1, cuda::memory_order_release);
  } else {
    while (Flag(*flags).load(cuda::memory_order_relaxed) == 0) {
    }
    if (right) cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
    OUT = data[0];  // @relaxedLoad
  }
}

KERNEL(narrowFence) {
  volatile int* const flag = flags;
  if (blockIdx.x == 0) {
    data[0] = 1;  // @narrowFence
    right ? __threadfence() : __threadfence_block();
    *flag = 1;
  } else {
    while (*flag == 0) {
    }
    __threadfence();
    OUT = data[0];  // @narrowFence
  }
}

KERNEL(writeAfterFence) {
  if (blockIdx.x == 0) {
    if (!right) __threadfence();
    data[0] = 1;  // @writeAfterFence
    if (right) __threadfence();
    atomicExch(flags, 1);
  } else {
    while (atomicAdd(flags, 0) == 0) {
    }
    __threadfence();
    OUT = data[0];  // @writeAfterFence
  }
}

KERNEL(wrongFlag) {
  if (blockIdx.x < 2) {
    data[blockIdx.x] = 1;  // @wrongFlag
    Flag(flags[blockIdx.x]).store(1, cuda::memory_order_release);
  } else {
    while (Flag(flags[1]).load(cuda::memory_order_acquire) == 0) {
    }
    OUT = data[right ? 1 : 0];  // @wrongFlag
  }
}

// What the first block wrote reaches the last through all the others.
KERNEL(longChain) {
  const int b = blockIdx.x;
  while (T == 0 && b > 0 && Flag(flags[b - 1]).load(cuda::memory_order_acquire) == 0) {
  }
  __syncthreads();
  if (b == 0) data[T] = 1;                // @longChain
  if (b == gridDim.x - 1) OUT = data[T];  // @longChain
  __syncthreads();
  if (T == 0) Flag(flags[b]).store(1, right || b != 40 ? cuda::memory_order_release : cuda::memory_order_relaxed);
}

// All fence and meet, one draws the ticket, and nobody fences after it. The last resets it.
KERNEL(ticket) {
  __shared__ bool last;
  data[blockIdx.x * 64 + T] = 1;  // @ticket
  __threadfence();
  if (right) __syncthreads();
  if (T == 0) last = atomicAdd(flags, 1) == gridDim.x - 1;
  __syncthreads();
  for (int b = 0; last && b < gridDim.x; ++b) OUT += data[b * 64 + 63 - T];  // @ticket
  if (last && T == 0) *flags = 0;
}

// Each block moves its elements into its predecessor's place, and rewrites its last unchanged.
KERNEL(inPlace) {
  volatile int* const loaded = flags;
  const int b = blockIdx.x, i = b * 64 + T;
  __shared__ int tile[64];
  tile[T] = data[i] + (b > 0 ? data[b * 64 - 1] : 0);  // @inPlace
  __syncthreads();
  if (T == 0) loaded[b] = 1;
  while (right && T == 0 && b > 0 && loaded[b - 1] == 0) {
  }
  __syncthreads();
  if (T == 63) data[i] = tile[T];
  if (T < 63 && b > 0) data[i - 64] = tile[T] + 1;  // @inPlace
}

KERNEL(mailboxes) {
  __shared__ volatile int full[16], slots[16];
  const int pair = T / 2;
  if (T % 2 == 0) full[pair] = 0;
  __syncwarp();
  for (int letter = 0; letter < 3; ++letter) {
    while (full[pair] != T % 2) {
    }
    if (T % 2 == 0) slots[pair] = letter;
    if (T % 2 == 1) OUT += slots[pair];
    full[pair] = 1 - T % 2;
  }
}

KERNEL(fetch) {
  if (blockIdx.x == 0) data[T] = 1;  // @fetch
  if (blockIdx.x == 1) OUT = tex1Dfetch<int>(dataAsTexture, T + (right ? 32 : 31));  // @fetch
}

KERNEL(flagInSharedMemory) {
  __shared__ int message;
  __shared__ volatile int ready;
  if (T == 0) ready = 0;
  __syncthreads();
  if (T == 0) {
    message = data[0] + 4;  // @flagInSharedMemory
    if (right) __threadfence_block();
    ready = 1;
  }
  while (ready == 0) {
  }
  __threadfence_block();
  OUT = message;  // @flagInSharedMemory
}

KERNEL(twoLocks) {
  int* const lock = &flags[right ? 0 : blockIdx.x % 2];
  while (Flag(*lock).exchange(1, cuda::memory_order_acquire) != 0) {
  }
  data[0] += 1;  // @twoLocks
  Flag(*lock).store(0, cuda::memory_order_release);
}

KERNEL(lockstep) {
  __shared__ volatile int sums[32];
  sums[T] = T + 1;  // @lockstep
  if (right) __syncwarp();
  OUT = sums[31 - T];  // @lockstep
}

KERNEL(gridSteps) {
  const cg::grid_group grid = cg::this_grid();
  const int i = grid.thread_rank();
  for (int step = 1; step < 4; ++step) {
    data[i] = step;  // @gridSteps
    grid.sync();
    OUT = data[(i + 70) % grid.size()];  // @gridSteps
    if (right) grid.sync();
  }
}

KERNEL(olderGroup) {
  __shared__ int stages[2][32];
  for (int stage = 0; stage < 2; ++stage) {
    __pipeline_memcpy_async(&stages[stage][T], &data[stage * 32 + T], 4);  // @olderGroup
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  OUT = stages[right ? 0 : 1][T];  // @olderGroup
  __pipeline_wait_prior(0);
}

KERNEL(waitWithoutBarrier) {
  __shared__ int tile[64];
  __pipeline_memcpy_async(&tile[T], &data[T], 4);  // @waitWithoutBarrier
  __pipeline_commit();
  __pipeline_wait_prior(0);
  if (right) __syncthreads();
  OUT = tile[63 - T];  // @waitWithoutBarrier
}

KERNEL(sourceOfCopy) {
  __shared__ int tile[32];
  __pipeline_memcpy_async(&tile[T], &data[T], 4);  // @sourceOfCopy
  __pipeline_commit();
  if (right) __pipeline_wait_prior(0);
  data[T] = 1;  // @sourceOfCopy
  __pipeline_wait_prior(0);
  OUT = tile[T];
}

KERNEL(barrierInitialised) {
  __shared__ Barrier barrier;
  if (T == 0) init(&barrier, 32);  // @barrierInitialised
  if (right) __syncwarp();
  barrier.arrive_and_wait();  // @barrierInitialised
}

KERNEL(bulkStages) {
  __shared__ alignas(16) int stages[2][64];
  __shared__ Barrier filled[2];
  if (T < 2) init(&filled[T], 1);
  __syncthreads();
  for (int stage = 0; T == 0 && stage < 2; ++stage) {
    cuda::device::memcpy_async_tx(stages[stage], data, cuda::aligned_size_t<16>(256), filled[stage]);  // @bulkStages
    (void)cuda::device::barrier_arrive_tx(filled[stage], 1, 256);
  }
  filled[1].wait_parity(false);
  OUT = stages[right ? 1 : 0][T];  // @bulkStages
  filled[0].wait_parity(false);
}

KERNEL(bulkRefill) {
  __shared__ alignas(16) int tile[64];
  __shared__ Barrier filled;
  if (T == 0) init(&filled, 1);
  __syncthreads();
  for (int round = 0; round < 2; ++round) {
    if (T == 63) {
      cuda::device::memcpy_async_tx(tile, data, cuda::aligned_size_t<16>(256), filled);  // @bulkRefill
      (void)cuda::device::barrier_arrive_tx(filled, 1, 256);
    }
    if (right || round == 0 || T == 63) filled.wait_parity(round);
    if (right || round == 0) OUT += tile[T];  // @bulkRefill
    // Relaxed atomics only keep the first warp from missing its phase. They order nothing.
    if (T < 32) atomicAdd(flags, 1);
    while (!right && T == 63 && atomicAdd(flags, 0) < 32) {
    }
    right ? __syncthreads() : __syncwarp();
  }
}

KERNEL(bulkStore) {
  __shared__ alignas(16) int tile[32];
  tile[T] = T;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncwarp();
  if (T == 0) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;" ::"l"(data), "r"(sharedAddress(tile)) : "memory");  // @bulkStore
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
    if (right) asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
  }
  __syncwarp();
  tile[T] = -1;
  OUT = data[T];  // @bulkStore
}

KERNEL(matrixProduct) {
  __shared__ alignas(128) int operands[1024];
  for (int i = T; i < 1024; i += 128) operands[i] = 0;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const unsigned long long tile = sharedAddress(operands) >> 4 | 8ULL << 16 | 16ULL << 32;
  float a = 0, b = 0, c = 0, d = 0;
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;" : "+f"(a), "+f"(b), "+f"(c), "+f"(d) : "l"(tile) : "memory");  // @matrixProduct
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  if (right) asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  if (T == 0) operands[0] = 1;  // @matrixProduct
  asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(a), "+f"(b), "+f"(c), "+f"(d)::"memory");
  OUT = a + b + c + d;
}

KERNEL(matrixStore) {
  __shared__ alignas(32) float tile[2][256];
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> sums;
  nvcuda::wmma::fill_fragment(sums, 1);
  nvcuda::wmma::store_matrix_sync(tile[T / 32], sums, 16, nvcuda::wmma::mem_row_major);  // @matrixStore
  OUT = tile[right ? T / 32 : 0][T * 3];                                                 // @matrixStore
}

// The second cluster barrier keeps a block from overwriting what its partner still reads.
extern "C" __global__ void __cluster_dims__(2) partners(bool right, int*, int*, int* out) {
  __shared__ int mine[32];
  const cg::cluster_group cluster = cg::this_cluster();
  const int* const theirs = cluster.map_shared_rank(mine, cluster.block_rank() ^ 1);
  for (int step = 1; step < 3; ++step) {
    mine[T] = step;  // @partners
    cluster.sync();
    OUT = theirs[T];  // @partners
    if (right) cluster.sync();
  }
  cluster.sync();
}

extern "C" __global__ void __cluster_dims__(2) relaxedArrival(bool right, int* data, int*, int* out) {
  data[blockIdx.x * 32 + T] = 1;  // @relaxedArrival
  if (right) asm volatile("fence.acq_rel.cluster;" ::: "memory");
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
  OUT = data[(blockIdx.x ^ 1) * 32 + T];  // @relaxedArrival
}

__device__ __noinline__ void put(int* place, int value) { *place = value; }

KERNEL(throughCalls) {
  put(&OUT, 1);
  put(&data[right ? blockIdx.x : 0], blockIdx.x + 1);  // @throughCalls
}

// clang-format on

struct Case {
  void (*kernel)(bool, int*, int*, int*);
  int blocks, threads;
};

int main(int, char** arguments) {
  const Case cases[] = {{readAfterWrite, 3, 64},
                        {writeAfterRead, 1, 96},
                        {broadcastThenWrite, 1, 32},
                        {halfWarps, 1, 32},
                        {chainOfPairs, 1, 32},
                        {shuffleOrdersNoStores, 1, 32},
                        {shuffleConsumesLoads, 1, 32},
                        {sharedBytes, 1, 64},
                        {globalBytes, 1, 64},
                        {halvesOfAWord, 2, 1},
                        {vectorOverlap, 2, 32},
                        {lanesStoreToOnePlace, 1, 32},
                        {oneValue, 300, 64},
                        {resetThenOwnAtomic, 1, 32},
                        {readOfCounter, 3, 64},
                        {crowdThenWrite, 9, 32},
                        {swapLoop, 3, 32},
                        {blockScope, 2, 64},
                        {namedBarriers, 1, 96},
                        {barrierOfOthers, 1, 128},
                        {relaxedLoad, 2, 1},
                        {narrowFence, 2, 1},
                        {writeAfterFence, 2, 1},
                        {wrongFlag, 3, 1},
                        {longChain, 100, 64},
                        {ticket, 20, 64},
                        {inPlace, 5, 64},
                        {mailboxes, 1, 32},
                        {fetch, 2, 32},
                        {flagInSharedMemory, 1, 64},
                        {twoLocks, 4, 3},
                        {lockstep, 1, 32},
                        {gridSteps, 5, 64},
                        {olderGroup, 1, 32},
                        {waitWithoutBarrier, 1, 64},
                        {sourceOfCopy, 1, 32},
                        {barrierInitialised, 1, 32},
                        {bulkStages, 1, 64},
                        {bulkRefill, 1, 64},
                        {bulkStore, 1, 32},
                        {matrixProduct, 1, 128},
                        {matrixStore, 1, 64},
                        {partners, 4, 32},
                        {relaxedArrival, 4, 32},
                        {throughCalls, 2, 1}};
  constexpr size_t kBytes = 1 << 17;
  bool right = std::strcmp(arguments[1], "right") == 0;
  int* buffers[3];
  for (int*& buffer : buffers) cudaMalloc(&buffer, kBytes);
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {buffers[0], cudaCreateChannelDesc<int>(), kBytes};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  cudaMemcpyToSymbol(dataAsTexture, &texture, sizeof texture);
  for (const Case& test : cases) {
    for (int* buffer : buffers) cudaMemset(buffer, 0, kBytes);
    void* parameters[] = {&right, &buffers[0], &buffers[1], &buffers[2]};
    const void* const kernel = reinterpret_cast<void*>(test.kernel);
    if (test.kernel == gridSteps) {
      cudaLaunchCooperativeKernel(kernel, test.blocks, test.threads, parameters);
    } else {
      cudaLaunchKernel(kernel, test.blocks, test.threads, parameters, 128);
    }
  }
  for (int* buffer : buffers) cudaFree(buffer);
  std::puts(cudaGetErrorName(cudaGetLastError()));
}
