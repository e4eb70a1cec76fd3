// A tiled f16 GEMM through ldmatrix and mma.m16n8k16, with sums in f32. It prints GFLOP/s for each
// second of CPU time, and exits 1 if a result is wrong or the figure is below the bound.
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <random>
#include <vector>

constexpr int kSize = 512;
constexpr int kTile = 128, kDepth = 32;  // Of a block.
constexpr int kWarpRows = 64, kWarpColumns = 32;
constexpr int kThreads = 32 * (kTile / kWarpRows) * (kTile / kWarpColumns);
constexpr int kPadding = 8;
constexpr double kBound = 10;

__device__ void loadCores(unsigned (&cores)[4], const half* line) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(cores[0]), "=r"(cores[1]), "=r"(cores[2]), "=r"(cores[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(line))));
}

__device__ void loadTransposedCores(unsigned (&cores)[2], const half* line) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
               : "=r"(cores[0]), "=r"(cores[1])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(line))));
}

__device__ void multiply(float (&sums)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

template <int Rows, int Columns>
__device__ void stage(half (&tile)[Rows][Columns + kPadding], const half* from) {
  for (int i = threadIdx.x * 8; i < Rows * Columns; i += kThreads * 8) {
    *reinterpret_cast<uint4*>(&tile[i / Columns][i % Columns]) =
        *reinterpret_cast<const uint4*>(from + i / Columns * kSize + i % Columns);
  }
}

__global__ void gemm(const half* a, const half* b, float* c) {
  __shared__ alignas(16) half tileA[kTile][kDepth + kPadding];
  __shared__ alignas(16) half tileB[kDepth][kTile + kPadding];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int top = warp % 2 * kWarpRows, left = warp / 2 * kWarpColumns;
  float sums[kWarpRows / 16][kWarpColumns / 8][4] = {};
  for (int first = 0; first < kSize; first += kDepth) {
    stage<kTile, kDepth>(tileA, a + blockIdx.y * kTile * kSize + first);
    stage<kDepth, kTile>(tileB, b + first * kSize + blockIdx.x * kTile);
    __syncthreads();
    for (int k = 0; k < kDepth; k += 16) {
      unsigned rows[4], columns[kWarpColumns / 8][2];
      for (int j = 0; j < kWarpColumns / 8; ++j) {
        loadTransposedCores(columns[j], &tileB[k + lane % 16][left + 8 * j]);
      }
      for (int i = 0; i < kWarpRows / 16; ++i) {
        loadCores(rows, &tileA[top + 16 * i + lane % 16][k + lane / 16 * 8]);
        for (int j = 0; j < kWarpColumns / 8; ++j) multiply(sums[i][j], rows, columns[j]);
      }
    }
    __syncthreads();
  }
  c += (blockIdx.y * kTile + top + lane / 4) * kSize + blockIdx.x * kTile + left + lane % 4 * 2;
  for (int i = 0; i < kWarpRows / 16; ++i) {
    for (int j = 0; j < kWarpColumns / 8; ++j) {
      for (int n = 0; n < 4; ++n) c[(16 * i + n / 2 * 8) * kSize + 8 * j + n % 2] = sums[i][j][n];
    }
  }
}

half* randomMatrix(std::vector<float>& values, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> draw(-1, 1);
  std::vector<half> halves(kSize * kSize);
  for (half& element : halves) values.push_back(element = half(draw(random)));
  half* device = nullptr;
  cudaMalloc(&device, halves.size() * sizeof(half));
  cudaMemcpy(device, halves.data(), halves.size() * sizeof(half), cudaMemcpyHostToDevice);
  return device;
}

bool isProduct(const std::vector<float>& a, const std::vector<float>& b, const float* device) {
  std::vector<float> errors(kSize * kSize);
  if (cudaMemcpy(errors.data(), device, errors.size() * sizeof(float), cudaMemcpyDeviceToHost)) {
    return false;
  }
  for (int row = 0; row < kSize; ++row) {
    for (int k = 0; k < kSize; ++k) {
      for (int i = 0; i < kSize; ++i) {
        errors[row * kSize + i] -= a[row * kSize + k] * b[k * kSize + i];
      }
    }
  }
  return std::all_of(errors.begin(), errors.end(), [](float e) { return std::fabs(e) < 1e-3F; });
}

int main() {
  std::vector<float> a, b;
  const half *deviceA = randomMatrix(a, 1), *deviceB = randomMatrix(b, 2);
  float* c = nullptr;
  cudaMalloc(&c, kSize * kSize * sizeof(float));
  double best = INFINITY;
  for (int round = 0; round < 40; ++round) {
    const std::clock_t start = std::clock();
    gemm<<<dim3(kSize / kTile, kSize / kTile), kThreads>>>(deviceA, deviceB, c);
    cudaDeviceSynchronize();
    best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  if (!isProduct(a, b, c)) {
    std::puts("the result is wrong");
    return 1;
  }
  const double speed = 2e-9 * kSize * kSize * kSize / best;
  std::printf("%.1f GFLOP/s a core; the bound is %.0f\n", speed, kBound);
  return speed < kBound;
}
