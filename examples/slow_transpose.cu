// Transposes an image, and makes a histogram of it.
#include <nvtx3/nvToolsExt.h>

#include <cmath>
#include <vector>

constexpr int kSide = 1024, kTile = 32;

__global__ void transpose(float* out, const float* in) {
  __shared__ float tile[kTile][kTile];
  const int x = blockIdx.x * kTile, y = blockIdx.y * kTile;
  tile[threadIdx.y][threadIdx.x] = in[(y + threadIdx.y) * kSide + x + threadIdx.x];
  __syncthreads();
  out[(x + threadIdx.y) * kSide + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void histogram(int* bins, const float* image) {
  const float value = image[threadIdx.x * kSide + blockIdx.x];
  if (value > 0) atomicAdd(&bins[static_cast<int>(value * 255)], 1);
}

void paint(std::vector<float>& image) {
  for (int i = 0; i < kSide * kSide; ++i) image[i] = std::sin(i * 0.37) * std::cos(i * 1e-5);
}

int main() {
  std::vector<float> image(kSide * kSide);
  const size_t bytes = image.size() * sizeof(float);
  float *in, *out;
  int* bins;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMalloc(&bins, 256 * sizeof(int));
  for (int frame = 0; frame < 3; ++frame) {
    nvtxRangePushA("frame");
    paint(image);
    cudaMemcpy(in, image.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemset(bins, 0, 256 * sizeof(int));
    transpose<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kTile)>>>(out, in);
    histogram<<<kSide, kSide>>>(bins, out);
    cudaMemcpy(image.data(), out, bytes, cudaMemcpyDeviceToHost);
    nvtxRangePop();
  }
  return cudaGetLastError();
}
