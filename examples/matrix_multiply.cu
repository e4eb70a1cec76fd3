// Multiplies two matrices in tiles of shared memory, and checks the product on the host.
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kSize = 256;
constexpr int kTile = 16;

__global__ void multiply(const float* a, const float* b, float* product) {
  __shared__ float tileA[kTile][kTile], tileB[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * kTile + y, column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int start = 0; start < kSize; start += kTile) {
    tileA[y][x] = a[row * kSize + start + x];
    tileB[y][x] = b[(start + y) * kSize + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += tileA[y][k] * tileB[k][x];
    __syncthreads();
  }
  product[row * kSize + column] = sum;
}

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

int main() {
  // Small whole numbers, so that every sum is exact.
  std::vector<float> a(kSize * kSize), b(a.size()), product(a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    a[i] = i % 7;
    b[i] = i % 11;
  }

  const size_t bytes = a.size() * sizeof(float);
  float *deviceA, *deviceB, *deviceProduct;
  for (float** matrix : {&deviceA, &deviceB, &deviceProduct}) check(cudaMalloc(matrix, bytes));
  check(cudaMemcpy(deviceA, a.data(), bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpy(deviceB, b.data(), bytes, cudaMemcpyHostToDevice));
  const dim3 grid(kSize / kTile, kSize / kTile), block(kTile, kTile);
  multiply<<<grid, block>>>(deviceA, deviceB, deviceProduct);
  check(cudaGetLastError());
  check(cudaMemcpy(product.data(), deviceProduct, bytes, cudaMemcpyDeviceToHost));
  for (float* matrix : {deviceA, deviceB, deviceProduct}) check(cudaFree(matrix));

  size_t right = 0;
  for (int row = 0; row < kSize; ++row) {
    for (int column = 0; column < kSize; ++column) {
      float sum = 0;
      for (int k = 0; k < kSize; ++k) sum += a[row * kSize + k] * b[k * kSize + column];
      right += sum == product[row * kSize + column];
    }
  }

  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  std::printf("Multiplied two %d x %d matrices on \"%s\": %zu of %zu elements are right.\n", kSize,
              kSize, device.name, right, product.size());
  return right != product.size();
}
