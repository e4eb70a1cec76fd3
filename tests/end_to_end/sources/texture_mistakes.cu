// Misuses a texture or surface in the way that the argument names, and prints the error.
#include <cstdio>
#include <string>

__global__ void fetch(cudaTextureObject_t texture, int index, float* out) {
  *out = tex1Dfetch<float>(texture, index);
}

__global__ void sample(cudaTextureObject_t texture, float* out) {
  *out = tex2DGrad<float>(texture, 1, 1, {1, 0}, {0, 1});
}

__global__ void paint(cudaSurfaceObject_t surface, int x) { surf2Dwrite(1.0f, surface, x, 0); }

int main(int, char** arguments) {
  const std::string mistake = arguments[1];
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  float *out, *memory;
  cudaMalloc(&out, 4);
  cudaMalloc(&memory, 1024);
  cudaResourceDesc linear = {cudaResourceTypeLinear}, array = {cudaResourceTypeArray};
  linear.res.linear = {memory, format, 1 << 20};
  cudaMallocArray(&array.res.array.array, &format, 8, 8, cudaArraySurfaceLoadStore);
  cudaTextureDesc sampling = {};
  sampling.maxAnisotropy = mistake == "anisotropy" ? 8 : 0;
  cudaTextureObject_t buffer, image;
  cudaSurfaceObject_t surface;
  cudaCreateTextureObject(&buffer, &linear, &sampling, nullptr);
  cudaCreateTextureObject(&image, &array, &sampling, nullptr);
  cudaCreateSurfaceObject(&surface, &array);

  if (mistake == "destroyed") cudaDestroyTextureObject(buffer);
  if (mistake == "freed-memory") cudaFree(memory);
  if (mistake.find("freed-array") == 0) cudaFreeArray(array.res.array.array);
  if (mistake == "made-up") buffer = 0x12345678;
  if (mistake == "surface-as-texture") buffer = surface;
  if (mistake == "wrong-kind") buffer = image;
  if (mistake == "compressed") {
    const auto blocks = cudaCreateChannelDesc<cudaChannelFormatKindUnsignedBlockCompressed1>();
    cudaMallocArray(&array.res.array.array, &blocks, 8, 8);
  }
  fetch<<<1, 1>>>(buffer, mistake == "too-long" ? 256 : 255, out);
  if (mistake != "freed-array-surface") sample<<<1, 1>>>(image, out);
  paint<<<1, 1>>>(surface, mistake == "outside-surface" ? 32 : 28);
  cudaDeviceSynchronize();
  puts(cudaGetErrorName(cudaGetLastError()));
}
