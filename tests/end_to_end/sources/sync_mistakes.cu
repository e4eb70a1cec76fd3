// One mistake of synchronisation for each mode, and correct code that looks like one. Lines that
// the tests name are marked "// @name.".
#include <cooperative_groups.h>

#include <chrono>
#include <cstdio>
#include <cuda/barrier>
#include <functional>
#include <map>
#include <string>
#include <thread>

#pragma nv_diag_suppress static_var_with_dynamic_init
namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

__device__ int out[1024], lock, arrived;
__device__ volatile int flags[2];

__global__ void branches(int split) {
  if (threadIdx.x < split) {
    out[threadIdx.x] = 1;
    __syncthreads();  // @then.
    out[threadIdx.x + 64] = 2;
  } else {
    atomicAdd(&arrived, 1);
    __syncthreads();  // @else.
    atomicAdd(&lock, 1);
  }
}

__device__ __noinline__ void meet() { __syncthreads(); }

__global__ void calls() {
  if (threadIdx.x < 32) {
    meet();  // @firstCall.
    out[threadIdx.x] = 1;
  } else {
    atomicAdd(&arrived, 1);
    meet();  // @secondCall.
    atomicAdd(&lock, 1);
  }
}

__global__ void counts() {
  if (threadIdx.x < 32) {
    asm volatile("bar.arrive 1, 96;");  // @ninetySix.
  } else {
    asm volatile("bar.sync 1, 64;");  // @sixtyFour.
  }
}

__global__ void specialised() {
  if (threadIdx.x < 32) {
    out[threadIdx.x] = 1;
    asm volatile("bar.sync 1, 64;");
    cg::this_thread_block().sync();
  } else if (threadIdx.x < 64) {
    asm volatile("bar.sync 1, 64;");
    out[threadIdx.x] = out[threadIdx.x - 32];
    cg::this_thread_block().sync();
  }
}

__global__ void masks(unsigned low, unsigned high) {
  out[threadIdx.x] = __ballot_sync(threadIdx.x < 16 ? low : high, 1);  // @ballot.
}

__global__ void absent() {
  if (threadIdx.x < 8) out[threadIdx.x] = __any_sync(0xffffffff, out[99]);  // @any.
  __syncthreads();                                                          // @afterAny.
}

__global__ void mbarrier(int count, int arrivals, int bytes) {
  __shared__ std::uint64_t ready;
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(&ready));
  if (count >= 0)
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address), "r"(count));  // @init.
  if (bytes > 0) asm volatile("mbarrier.expect_tx.shared.b64 [%0], %1;" ::"r"(address), "r"(bytes));
  if (arrivals == 0) return;
  const int n = arrivals;
  asm volatile("mbarrier.arrive.shared.b64 _, [%0], %1;" ::"r"(address), "r"(n));  // @arrive.
  while (!cuda::ptx::mbarrier_try_wait_parity(&ready, 0)) {                        // @tryWait.
  }
}

__global__ void tooFew() {
  __shared__ Barrier barrier;
  if (threadIdx.x == 0) init(&barrier, 64);
  __syncthreads();
  if (threadIdx.x < 40) barrier.arrive_and_wait();  // @tooFew.
}

__global__ void __cluster_dims__(2) cluster(int mode) {
  if (mode != 0) cg::this_cluster().barrier_arrive();
  if (mode == 1) cg::this_cluster().barrier_arrive();  // @again.
  if (mode == 2 && blockIdx.x == 0) {
    cg::this_cluster().barrier_wait();
    cg::this_cluster().sync();  // @clusterSync.
  } else if (mode == 2) {
    asm volatile("bar.sync 1, 64;");  // @otherBlock.
  } else {
    cg::this_cluster().barrier_wait();  // @clusterWait.
  }
}

__global__ void keptLock() {
  unsigned tries = 0, delay = 8;
  while (atomicCAS(&lock, 0, 1) != 0) {  // @lock.
    ++tries;
    __nanosleep(delay);
    if (delay < 256) delay *= 2;
  }
  out[0] = tries;
}

__global__ void sharedFlag() {
  __shared__ volatile int go;
  go = 0;
  __syncthreads();
  while (threadIdx.x == 5 && go == 0) {  // @go.
  }
  __syncthreads();  // @afterGo.
  go = 1;
}

__global__ void gridBarrier() {
  if (threadIdx.x == 0) {
    atomicAdd(&arrived, 1);
    while (atomicAdd(&arrived, 0) < gridDim.x) {  // @grid.
    }
  }
  __syncthreads();
}

__global__ void waitThenSignal(volatile int* awaited, volatile int* signalled) {
  while (*awaited == 0) {  // @await.
  }
  if (signalled != nullptr) *signalled = 1;
}

__global__ void otherWait(volatile int* awaited, volatile int* signalled) {
  while (*awaited != 1) __nanosleep(100);  // @otherWait.
  *signalled = 1;
}

__global__ void endless(int step) {
  for (unsigned i = 0; i != 7; i = (i + step) % 256) out[threadIdx.x] = i;  // @endless.
}

// Each of these ends by itself, though for long it reads nothing new.
__global__ void patient(int mode) {
  const long long start = clock64();
  if (mode == 0) {
    while (flags[0] == 0 && clock64() - start < 200'000'000) {
    }
  } else if (mode == 1) {
    for (int tries = 0; flags[0] == 0 && tries < 300'000; ++tries) {
    }
  } else if (mode == 2) {
    while (atomicAdd(&arrived, 1) < 300'000) {
    }
  } else if (mode == 4) {
    __shared__ Barrier never;
    init(&never, 2);
    out[0] = never.try_wait_for(never.arrive(), cuda::std::chrono::milliseconds(300));
  } else if (blockIdx.x == 0) {
    while (flags[1] == 0) {
    }
  } else {
    for (int round = 0; round < 4; ++round) {
      for (const long long from = clock64(); clock64() - from < 50'000'000;) {
      }
      out[1] = 1;
    }
    flags[1] = 1;
  }
}

__global__ void orders(int* log) {
  __shared__ int last;
  const int turn = atomicAdd(&arrived, 1);
  last = threadIdx.x;
  __syncwarp();
  if (turn == 0) log[0] = threadIdx.x % 32, log[1] = threadIdx.x / 32, log[2] = blockIdx.x;
  if (turn == 0) log[3] = last % 32;
}

__global__ void firstBranch(int* log) {
  if (threadIdx.x % 2 == 0) {
    atomicCAS(log, 0, 1);
  } else {
    atomicCAS(reinterpret_cast<unsigned long long*>(log), 0, 2);
  }
}

__global__ void append(int* log, int digit) { *log = *log * 10 + digit; }

int* newFlags(bool mapped) {
  int* made = nullptr;
  mapped ? cudaMallocHost(&made, 64) : cudaMalloc(&made, 64);
  cudaMemset(made, 0, 64);
  cudaDeviceSynchronize();
  return made;
}

cudaStream_t newStream() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

void dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds(300)); }

void printOrders() {
  int* log = newFlags(true);
  orders<<<8, 128>>>(log);
  firstBranch<<<1, 32>>>(log + 4);
  cudaDeviceSynchronize();
  const cudaStream_t streams[] = {newStream(), newStream(), newStream()};
  for (int i = 0; i < 6; ++i) append<<<1, 1, 0, streams[i % 3]>>>(log + 6, i + 1);
  cudaDeviceSynchronize();
  printf("%d %d %d %d %d %d\n", log[0], log[1], log[2], log[3], log[4], log[6]);
}

int main(int, char** argv) {
  int* word = nullptr;
  const auto await = [&](bool mapped) {
    word = newFlags(mapped);
    waitThenSignal<<<2, 1, 0, newStream()>>>(word, nullptr);
  };
  const std::map<std::string, std::function<void()>> modes{
      {"warps", [] { branches<<<2, 64>>>(32); }},
      {"lanes", [] { branches<<<1, 32>>>(7); }},
      {"uniform", [] { branches<<<2, 64>>>(64); }},
      {"calls", [] { calls<<<1, 64>>>(); }},
      {"counts", [] { counts<<<1, 64>>>(); }},
      {"specialised", [] { specialised<<<1, 96>>>(); }},
      {"outside", [] { masks<<<1, 32>>>(0xffff, 0xffff); }},
      {"unlike", [] { masks<<<1, 32>>>(0xffffffff, 0xffff0000); }},
      {"halves", [] { masks<<<1, 32>>>(0xffff, 0xffff0000); }},
      {"absent", [] { absent<<<1, 32>>>(); }},
      {"no-init", [] { mbarrier<<<1, 1>>>(-1, 1, 0); }},
      {"zero-count", [] { mbarrier<<<1, 1>>>(0, 0, 0); }},
      {"overflow", [] { mbarrier<<<1, 1>>>(1, 2, 0); }},
      {"bytes", [] { mbarrier<<<1, 1>>>(1, 1, 64); }},
      {"mbarrier", [] { mbarrier<<<1, 1>>>(2, 2, 0); }},
      {"too-few", [] { tooFew<<<3, 64>>>(); }},
      {"no-arrival", [] { cluster<<<2, 32>>>(0); }},
      {"two-arrivals", [] { cluster<<<2, 32>>>(1); }},
      {"cluster", [] { cluster<<<2, 32>>>(2); }},
      {"lock", [] { keptLock<<<4, 64>>>(); }},
      {"shared-flag", [] { sharedFlag<<<1, 64>>>(); }},
      {"full-grid", [] { gridBarrier<<<264, 1024>>>(); }},
      {"large-grid", [] { gridBarrier<<<265, 1024>>>(); }},
      {"endless", [] { endless<<<1, 32>>>(2); }},
      {"timeout", [] { patient<<<1, 32>>>(0); }},
      {"tries", [] { patient<<<1, 32>>>(1); }},
      {"counter", [] { patient<<<1, 1>>>(2); }},
      {"slow-block", [] { patient<<<2, 1>>>(3); }},
      {"timed-wait", [] { patient<<<1, 1>>>(4); }},
      {"host-blocked", [&] { await(true); }},
      {"host-joins", [&] { std::thread([&] { await(true), cudaDeviceSynchronize(); }).join(); }},
      {"host-writes", [&] { await(true), dawdle(), *word = 1; }},
      {"host-copies", [&] { await(false), dawdle(), cudaMemsetAsync(word, 1, 4, newStream()); }},
      {"thread-writes",
       [&] {
         await(true);
         std::thread([=] { dawdle(), *word = 1; }).detach();
       }},
      {"callback-writes",
       [&] {
         await(true);
         cudaLaunchHostFunc(
             newStream(), [](void* at) { dawdle(), *static_cast<int*>(at) = 1; }, word);
       }},
      {"same-stream",
       [&] {
         word = newFlags(false);
         waitThenSignal<<<1, 1>>>(word, nullptr);
         cudaMemsetAsync(word, 1, 4);
       }},
      {"two-kernels",
       [&] {
         word = newFlags(false);
         waitThenSignal<<<1, 1, 0, newStream()>>>(word, word + 1);
         otherWait<<<1, 1, 0, newStream()>>>(word + 1, word);
       }},
      {"orders", printOrders},
  };
  modes.at(argv[1])();
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
