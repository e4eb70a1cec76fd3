// Each argument names something to do. The errors that follow are ignored, so the status is 0.
#include <cstdio>
#include <cstring>

namespace image {

template <int Step>
__global__ void overrun(int* data) {
  data[threadIdx.x + Step] = 1;  // writes past the end
}

}  // namespace image

__global__ void misalign(int* data) {
  *reinterpret_cast<int*>(reinterpret_cast<char*>(data) + 1) = 1;
}

// Right only if the first warp runs first.
__global__ void firstComesFirst(int* winner) { atomicCAS(winner, 0, threadIdx.x / 32 + 1); }

int main(int argc, char** argv) {
  int* data;
  cudaMalloc(&data, 32 * sizeof(int));
  cudaMemset(data, 0, 32 * sizeof(int));
  int status = 0;
  for (int i = 1; i < argc; ++i) {
    const auto is = [&](const char* name) { return std::strcmp(argv[i], name) == 0; };
    if (is("overrun")) image::overrun<1><<<1, 32>>>(data);
    if (is("misalign")) misalign<<<1, 1>>>(data);
    if (is("copy")) cudaMemset(data, 0, 33 * sizeof(int));
    if (is("free")) cudaFree(data + 1);
    if (is("call")) cudaSetDevice(99);
    if (is("leak")) return 0;
    if (is("sync")) std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
    if (is("order")) {
      firstComesFirst<<<1, 256>>>(data);
      cudaMemcpy(&status, data, sizeof status, cudaMemcpyDeviceToHost);
      status = status == 1 ? 0 : 7;
    }
  }
  cudaFree(data);
  return status;
}
