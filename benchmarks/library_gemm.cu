// Times a large cublasSgemm beside the same call of OpenBLAS. It exits 1 if the results differ or
// the ratio of the best times is above the bound.
#include <cblas.h>
#include <cublas_v2.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string_view>
#include <thread>
#include <vector>

constexpr int kSize = 3072, kRounds = 7;
constexpr std::size_t kBytes = sizeof(float) * kSize * kSize;
constexpr double kBound = 1.1;

template <class Work>
double secondsFor(const Work& work) {
  // The other side's idle threads spin for a while.
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main() {
  if (std::string_view(openblas_get_corename()) == "Prescott") {
    std::puts("OpenBLAS does not know this CPU. Set OPENBLAS_CORETYPE to SkylakeX or Haswell.");
    return 1;
  }
  std::vector<float> a(kSize * kSize), b(a), direct(a), result(a);
  for (int i = 0; i < kSize * kSize; ++i) a[i] = i % 7 - 3, b[i] = i % 5 - 2;
  float *deviceA, *deviceB, *deviceC;
  for (float** array : {&deviceA, &deviceB, &deviceC}) cudaMalloc(array, kBytes);
  cudaMemcpy(deviceA, a.data(), kBytes, cudaMemcpyHostToDevice);
  cudaMemcpy(deviceB, b.data(), kBytes, cudaMemcpyHostToDevice);
  cublasHandle_t handle;
  cublasCreate(&handle);

  const float one = 1, zero = 0;
  const auto throughOcelot = [&] {
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, kSize, kSize, kSize, &one, deviceA, kSize,
                deviceB, kSize, &zero, deviceC, kSize);
    cudaDeviceSynchronize();
  };
  const auto directly = [&] {
    cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kSize, kSize, kSize, one, a.data(),
                kSize, b.data(), kSize, zero, direct.data(), kSize);
  };
  double ours = 1e9, theirs = 1e9;
  for (int round = 0; round < kRounds; ++round) {
    ours = std::min(ours, secondsFor(throughOcelot));
    theirs = std::min(theirs, secondsFor(directly));
  }
  cudaMemcpy(result.data(), deviceC, kBytes, cudaMemcpyDeviceToHost);
  const double operations = 2e-9 * kSize * kSize * kSize;
  std::printf("cublasSgemm %.0f GFLOP/s, OpenBLAS (%s, %d threads) %.0f GFLOP/s, time ratio %.2f\n",
              operations / ours, openblas_get_corename(), openblas_get_num_threads(),
              operations / theirs, ours / theirs);
  if (result != direct) std::puts("The results differ.");
  return result != direct || ours > kBound * theirs;
}
