// Kinds of kernel that bench.py's workloads lack. It prints the best time of each, with a checksum
// by which devices can be compared.
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>

namespace {

constexpr int kCount = 1 << 20, kBlock = 256;

__device__ int position() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ uint64_t scrambled(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

__global__ void pendulums(uint32_t* out) {
  double angle = position() * 1e-6, speed = 0;
  for (int step = 0; step < 32; ++step) {
    speed -= 0.01 * angle * (1 - angle * angle / 6);
    angle += 0.01 * speed;
  }
  out[position()] = static_cast<uint32_t>(exp(angle) * 1e6);
}

__global__ void hashes(uint32_t* out) {
  uint64_t state = position();
  for (int round = 0; round < 32; ++round) state = scrambled(state + round);
  out[position()] = static_cast<uint32_t>(state >> 32);
}

__global__ void privateHistograms(uint32_t* out) {
  uint32_t counts[16] = {}, state = position(), most = 0;
  for (int draw = 0; draw < 32; ++draw) ++counts[(state = state * 1664525 + 1013904223) >> 28];
  for (const uint32_t count : counts) most = max(most, count);
  out[position()] = most;
}

// out[0] counts what is kept.
__global__ void compaction(uint32_t* out) {
  const auto key = static_cast<uint32_t>(scrambled(position()));
  if (key % 4 == 0) out[1 + atomicAdd(out, 1)] = key;
}

__global__ void keys(uint32_t* out) {
  out[position()] = static_cast<uint32_t>(scrambled(position()));
}

template <class Work>
void measure(const char* name, Work work) {
  thrust::device_vector<uint32_t> out(kCount);
  uint32_t* const cells = out.data().get();
  double best = 1e30;
  for (int repetition = 0; repetition < 4; ++repetition) {
    cudaMemset(cells, 0, kCount * sizeof *cells);
    cudaDeviceSynchronize();
    const auto start = std::chrono::steady_clock::now();
    work(cells);
    cudaDeviceSynchronize();
    best = std::min(
        best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                  .count());
  }
  std::printf("%-20s %8.1f ms  %08x\n", name, best, thrust::reduce(out.begin(), out.end()));
}

}  // namespace

int main() {
  constexpr int kBlocks = kCount / kBlock;
  measure("double precision", [](uint32_t* out) { pendulums<<<kBlocks, kBlock>>>(out); });
  measure("64-bit integers", [](uint32_t* out) { hashes<<<kBlocks, kBlock>>>(out); });
  measure("private arrays", [](uint32_t* out) { privateHistograms<<<kBlocks, kBlock>>>(out); });
  measure("atomics with results", [](uint32_t* out) { compaction<<<kBlocks, kBlock>>>(out); });
  measure("thrust::sort", [](uint32_t* out) {
    keys<<<kBlocks, kBlock>>>(out);
    thrust::sort(thrust::device, out, out + kCount);
  });
}
