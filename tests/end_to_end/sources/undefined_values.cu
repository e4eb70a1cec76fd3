// Cases for the init checker; the argument names one. A faulty case marks the line that the value
// comes from with its name. Those that `correct` runs must give no finding.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <vector>

constexpr int kCount = 64;
constexpr size_t kBytes = kCount * sizeof(int);

template <class T = int>
T* fresh(size_t count = kCount) {
  T* pointer;
  cudaMalloc(&pointer, count * sizeof(T));
  return pointer;
}
template <class T = int>
T* cleared(size_t count = kCount) {
  T* pointer = fresh<T>(count);
  cudaMemset(pointer, 0, count * sizeof(T));
  return pointer;
}
template <class T>
void fetch(const T* results, size_t count = kCount) {
  std::vector<T> host(count);
  cudaMemcpy(host.data(), results, count * sizeof(T), cudaMemcpyDeviceToHost);  // FETCH
}

__global__ void increment(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x] + 1;  // increment
}
__global__ void copy(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x];  // copied
}
__global__ void decide(const int* in, int* out) {
  if (in[threadIdx.x] == 7) out[0] = 1;  // branch
}
__global__ void gather(const int* in, int* out) {
  const int index = in[threadIdx.x] & 63;  // address
  out[index] = 1;
}
__global__ void choose(const int* in, int* out, int valid) {
  const int value = in[threadIdx.x];  // select
  out[threadIdx.x] = threadIdx.x < valid ? value * 3 : 0;
}
__global__ void show(const int* in) {
  printf("%d\n", in[0]);  // print
}
__global__ void sample(cudaTextureObject_t texture, int* out) {
  out[threadIdx.x] = tex1Dfetch<int>(texture, threadIdx.x) + 1;  // texture
}
__global__ void count(int* total) {
  atomicAdd(total, 1);  // atomic
}
__global__ void claim(int* slots, int* out) {
  atomicExch(&slots[threadIdx.x], 5);
  out[threadIdx.x] = slots[threadIdx.x] * 3;
}

struct Pair {
  int first, second;
};
__device__ __noinline__ Pair swapped(Pair pair) { return {pair.second, pair.first}; }
__device__ __noinline__ int nested(int value, int depth) {
  return depth == 0 ? value : nested(value, depth - 1) ^ nested(depth, 0);
}
__global__ void call(const int* in, int* out, bool takesFirst, int depth) {
  const int value = in[threadIdx.x];  // call
  const Pair pair = swapped({1, value});
  out[threadIdx.x] = nested(takesFirst ? pair.first : pair.second, depth) + 1;
}

__device__ __noinline__ int lookUp(int written, int index) {
  int table[8];
  for (int i = 0; i < written; ++i) table[i] = i;
  return table[index];  // frame
}
__global__ void frames(int* out, int written) {
  out[threadIdx.x] = lookUp(8, threadIdx.x % 8);
  out[threadIdx.x] += lookUp(written, threadIdx.x % 8);
}

__global__ void heap(int* out, int written) {
  int* const block = static_cast<int*>(malloc(4 * sizeof(int)));
  for (int i = 0; i < written; ++i) block[i] = i;
  out[threadIdx.x] = block[threadIdx.x % 4] + 1;  // heap
  free(block);
}

// Only the first block fills its table, unless `all`.
__global__ void blocks(int* out, bool all) {
  extern __shared__ int table[];
  if (all || blockIdx.x == 0) table[threadIdx.x] = 1;
  __syncthreads();
  out[blockIdx.x * 32 + threadIdx.x] = table[31 - threadIdx.x] + 1;  // dynamic
}

__global__ void __cluster_dims__(2) remote(int* out, unsigned writers) {
  __shared__ int table[32];
  const auto cluster = cooperative_groups::this_cluster();
  int* const other = cluster.map_shared_rank(table, cluster.block_rank() ^ 1);
  cluster.sync();
  if (cluster.block_rank() < writers) other[threadIdx.x] = 1;
  cluster.sync();
  out[blockIdx.x * 32 + threadIdx.x] = table[threadIdx.x] + 1;  // cluster
}

__global__ void stage(const int* in, int* out, size_t zeros) {
  __shared__ int tile[kCount];
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], 4, zeros);  // async
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = tile[threadIdx.x] + 1;
}

__global__ void storeInBulk(int* out, int written) {
  __shared__ alignas(16) int tile[kCount];
  if (threadIdx.x < written) tile[threadIdx.x] = 1;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  const unsigned from = __cvta_generic_to_shared(tile);
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;" ::"l"(out),
               "r"(from));  // bulk
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// Lanes take the value of lane `from`; half of them come to the shuffle by another way.
__global__ void broadcast(const int* in, int* out, int from) {
  int value = in[threadIdx.x];  // shuffled
  if (threadIdx.x < 16) {
    value = __shfl_sync(~0U, value, from) + 1;
  } else {
    out[32 + threadIdx.x] = 0;
    value = __shfl_sync(~0U, value, from) * 3;
  }
  out[threadIdx.x] = value;
}
__global__ void halves(int* out, int offset) {
  const unsigned mask = threadIdx.x < 16 ? 0xffff : 0xffff0000;
  out[threadIdx.x] = __shfl_xor_sync(mask, threadIdx.x, offset);  // other_group
}
__global__ void partialWarp(int* out, int limit) {
  const int other = __shfl_down_sync(~0U, 1, 4);  // no_such_lane
  if (threadIdx.x + 4 < limit) out[threadIdx.x] = other;
}
__global__ void ballot(const int* in, int* out, unsigned wanted) {
  const int value = in[threadIdx.x];  // ballot
  out[threadIdx.x] = __popc(__ballot_sync(~0U, value > 0) & wanted);
}

// Whole words are loaded, of which only some bytes matter.
__global__ void bytes(const int* in, int* out, int mask) {
  const int word = in[threadIdx.x];  // mask
  out[threadIdx.x] = (word & mask) + 1;
  if (static_cast<unsigned char>(word >> 8) == 3) out[0] = __byte_perm(word, 0, 0x4401) * 5;
}
struct Flags {
  unsigned ready : 1, kind : 3, unused : 28;
};
__global__ void setFlags(Flags* flags) {
  flags[threadIdx.x].ready = 1;
  flags[threadIdx.x].kind = threadIdx.x;
}
__global__ void readFlags(const Flags* flags, int* out) {
  if (flags[threadIdx.x].ready) out[threadIdx.x] = flags[threadIdx.x].kind + 1;
}
__global__ void mark(int* words) {
  words[threadIdx.x] |= 1 << threadIdx.x % 32;  // bitmap
}
__global__ void addToLowHalf(unsigned* words) {
  unsigned seen = words[threadIdx.x], expected;
  do {
    expected = seen;
    seen =
        atomicCAS(&words[threadIdx.x], expected, (expected & 0xffff0000) | (expected + 1 & 0xffff));
  } while (seen != expected);
}
__global__ void pairs(const __half2* in, float* out) {
  out[threadIdx.x] = __low2float(__hmul2(in[threadIdx.x], in[threadIdx.x]));
}

// The tail of the tile goes through code with branches, and is then dropped.
__global__ void tail(const float* in, float* out, int valid) {
  const float x = in[threadIdx.x];  // through_branches
  float y = x > 1 ? x / 3 + x * x : x - 2;
  for (int i = 0; i < 4 && y < 100; ++i) y *= 1.5F;
  asm volatile("" : "+f"(y));
  if (threadIdx.x < valid) out[threadIdx.x] = y;
}

__device__ int initialised[kCount] = {1, 2};
__device__ int outcome[kCount];
__managed__ int managedVariable[kCount];

int* firstHalf() {
  int* const values = fresh();
  cudaMemset(values, 0, kBytes / 2);
  return values;
}
int* lowHalves() {
  int* const values = fresh();
  cudaMemset2D(values, 4, 0, 2, kCount);
  return values;
}
template <class Symbol>
int* addressOf(Symbol& symbol) {
  void* pointer;
  cudaGetSymbolAddress(&pointer, symbol);
  return static_cast<int*>(pointer);
}
cudaTextureObject_t textureOf(int* values) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {values, cudaCreateChannelDesc<int>(), kBytes};
  const cudaTextureDesc description{};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &description, nullptr);
  return texture;
}
void incrementAndFetch(const int* in) {
  int* const out = fresh();
  increment<<<1, kCount>>>(in, out);
  fetch(out);
}
void copiedOnDevice(const int* in) {
  int* const twin = cleared();
  cudaMemcpy(twin, in, kBytes, cudaMemcpyDeviceToDevice);
  incrementAndFetch(twin);
}
void managed(bool written) {
  int* values;
  cudaMallocManaged(&values, kBytes);
  if (written) std::memset(values, 0, kBytes);
  increment<<<1, kCount>>>(values, values);
  cudaDeviceSynchronize();
}
void pooled(bool again) {
  for (const bool clears : {true, again}) {
    int* values;
    cudaMallocAsync(&values, kBytes, 0);
    if (clears) cudaMemsetAsync(values, 0, kBytes, 0);
    incrementAndFetch(values);
    cudaFreeAsync(values, 0);
  }
}
void inGraph(size_t bytes) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  int *values, *const out = fresh();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&values, kBytes, stream);
  cudaMemsetAsync(values, 0, bytes, stream);
  increment<<<1, kCount, 0, stream>>>(values, out);
  cudaFreeAsync(values, stream);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(executable, stream);
  fetch(out);
}

void correct(int* out) {
  const auto check = [&] { fetch(out); };
  copy<<<1, kCount>>>(fresh(), out), check();
  choose<<<1, kCount>>>(firstHalf(), out, kCount / 2), check();
  sample<<<1, kCount / 2>>>(textureOf(firstHalf()), out), check();
  claim<<<1, kCount>>>(fresh(), out), check();
  call<<<1, kCount>>>(fresh(), out, false, 2), check();
  frames<<<1, kCount>>>(out, 8), check();
  heap<<<1, kCount>>>(out, 4), check();
  blocks<<<2, 32, 128>>>(out, true), check();
  remote<<<2, 32>>>(out, 2), check();
  stage<<<1, kCount>>>(cleared(), out, 0), check();
  stage<<<1, kCount>>>(fresh(), out, 4), check();
  storeInBulk<<<1, kCount>>>(out, kCount), incrementAndFetch(out);
  broadcast<<<1, 32>>>(firstHalf() + 24, out, 3), check();
  halves<<<1, 32>>>(out, 8), check();
  partialWarp<<<1, 20>>>(out, 20), check();
  ballot<<<1, 32>>>(firstHalf() + 24, out, 0xff), check();
  bytes<<<1, kCount>>>(lowHalves(), out, 0xffff), check();
  Flags* const flags = fresh<Flags>();
  setFlags<<<1, kCount>>>(flags), readFlags<<<1, kCount>>>(flags, out), fetch(flags), check();
  int* const words = lowHalves();
  addToLowHalf<<<1, kCount>>>((unsigned*)words), fetch(words);
  pairs<<<1, kCount>>>((__half2*)lowHalves(), (float*)out), check();
  tail<<<1, kCount>>>((float*)firstHalf(), (float*)out, kCount / 2), check();
  incrementAndFetch(addressOf(initialised));
  incrementAndFetch(addressOf(managedVariable));
  copiedOnDevice(cleared());
  managed(true);
  pooled(true);
  inGraph(kBytes);
  // What was computed from the tail stays on the device, or is overwritten.
  increment<<<1, kCount>>>(firstHalf(), out), fetch(out, kCount / 2);
  cudaMemset(out + kCount / 2, 0, kBytes / 2), check();
}

const std::map<std::string, void (*)(int*)> kCases{
    {"correct", correct},
    {"increment", [](int* out) { increment<<<1, kCount>>>(firstHalf(), out); }},
    {"increment/rows", [](int*) { incrementAndFetch(lowHalves()); }},
    {"increment/device_copy", [](int*) { copiedOnDevice(firstHalf()); }},
    {"increment/managed", [](int*) { managed(false); }},
    {"increment/pool", [](int*) { pooled(false); }},
    {"increment/graph", [](int*) { inGraph(kBytes / 2); }},
    {"increment/symbol",
     [](int*) {
       increment<<<1, kCount>>>(fresh(), addressOf(outcome)), fetch(addressOf(outcome));
     }},
    {"copied", [](int* out) { copy<<<1, kCount>>>(fresh(), out), incrementAndFetch(out); }},
    {"branch", [](int* out) { decide<<<1, kCount>>>(firstHalf(), out); }},
    {"address", [](int* out) { gather<<<1, kCount>>>(firstHalf(), out); }},
    {"select", [](int* out) { choose<<<1, kCount>>>(firstHalf(), out, kCount / 2 + 1); }},
    {"texture", [](int* out) { sample<<<1, kCount>>>(textureOf(firstHalf()), out); }},
    {"print", [](int*) { show<<<1, 1>>>(fresh()); }},
    {"atomic", [](int* out) { count<<<4, kCount>>>(out = fresh()), fetch(out, 1); }},
    {"call", [](int* out) { call<<<1, kCount>>>(fresh(), out, true, 2); }},
    {"frame", [](int* out) { frames<<<1, kCount>>>(out, 7); }},
    {"heap", [](int* out) { heap<<<1, kCount>>>(out, 3); }},
    {"dynamic", [](int* out) { blocks<<<2, 32, 128>>>(out, false); }},
    {"cluster", [](int* out) { remote<<<2, 32>>>(out, 1); }},
    {"async", [](int* out) { stage<<<1, kCount>>>(firstHalf(), out, 0); }},
    {"bulk", [](int* out) { storeInBulk<<<1, kCount>>>(out, 60), incrementAndFetch(out); }},
    {"shuffled", [](int* out) { broadcast<<<1, 32>>>(firstHalf() + 24, out, 20); }},
    {"other_group", [](int* out) { halves<<<1, 32>>>(out, 16); }},
    {"no_such_lane", [](int* out) { partialWarp<<<1, 20>>>(out, 21); }},
    {"ballot", [](int* out) { ballot<<<1, 32>>>(firstHalf() + 24, out, 0x1ff); }},
    {"bitmap", [](int* out) { mark<<<1, kCount>>>(out = fresh()), fetch(out); }},
    {"mask", [](int* out) { bytes<<<1, kCount>>>(lowHalves(), out, 0x1ffff); }},
    {"through_branches",
     [](int* out) { tail<<<1, kCount>>>((float*)firstHalf(), (float*)out, kCount); }},
};

int main(int argc, char** argv) {
  if (argc == 1) {
    for (const auto& [name, run] : kCases) puts(name.c_str());
    return 0;
  }
  int* const out = cleared();
  if (std::string(argv[1]) == "abandoned") {
    increment<<<1, kCount>>>(fresh(), out);
    return cudaFree(out);
  }
  kCases.at(argv[1])(out);
  fetch(out);
  return cudaGetLastError();
}
