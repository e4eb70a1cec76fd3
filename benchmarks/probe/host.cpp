// The CUDA program that overheads.py runs. Its argument says what it does.
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

__global__ void increment(int* values) { ++values[blockIdx.x * blockDim.x + threadIdx.x]; }

void require(bool holds) {
  if (holds) return;
  std::fprintf(stderr, "probe failed: %s\n", cudaGetErrorString(cudaGetLastError()));
  std::exit(1);
}

int* zeros(size_t count) {
  int* values = nullptr;
  require(cudaMalloc(&values, count * sizeof(int)) == cudaSuccess);
  require(cudaMemset(values, 0, count * sizeof(int)) == cudaSuccess);
  return values;
}

void requireValue(const int* value, int expected) {
  int found = 0;
  require(cudaMemcpy(&found, value, sizeof found, cudaMemcpyDeviceToHost) == cudaSuccess);
  require(found == expected);
}

void launchTiny(int count) {
  int* values = zeros(32);
  for (int i = 0; i < count; ++i) increment<<<1, 32>>>(values);
  requireValue(values, count);
}

double launchesPerSecond() {
  constexpr int kLaunches = 200'000;
  launchTiny(1);
  const auto start = std::chrono::steady_clock::now();
  launchTiny(kLaunches);
  return kLaunches /
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The peak of resident memory, less an allocation of which every byte is used.
double extraMegabytes() {
  constexpr size_t kCount = size_t{64} << 20;
  int* values = zeros(kCount);
  increment<<<kCount / 256, 256>>>(values);
  requireValue(values + kCount - 1, 1);

  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  double kilobytes = 0;
  require(static_cast<bool>(status >> kilobytes));
  return (kilobytes * 1024 - kCount * sizeof(int)) / 1e6;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string task = argc == 2 ? argv[1] : "";
  if (task == "launch") {
    launchTiny(1);
  } else if (task == "rate") {
    std::printf("%f\n", launchesPerSecond());
  } else if (task == "memory") {
    std::printf("%f\n", extraMegabytes());
  } else if (task != "nothing") {
    std::fprintf(stderr, "usage: probe nothing|launch|rate|memory\n");
    return 2;
  }
}
