// Calls of cuFFT and cuRAND that the argument chooses. It prints the last status and the device's.
#include <cstdio>
#include <string>

#include <cufftXt.h>
#include <curand.h>

__global__ void square(float* values) { values[threadIdx.x] *= values[threadIdx.x]; }

int main(int, char** arguments) {
  const std::string situation = arguments[1];
  int n = 16, status = 0;
  float* reals;
  cufftComplex* spectrum;
  cudaMalloc(&reals, 2 * n * sizeof(float));
  cudaMalloc(&spectrum, 2 * (n / 2 + 1) * sizeof(cufftComplex));
  cudaStream_t other;
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);

  curandGenerator_t generator;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10);
  const int count = situation == "tooMany" ? 2 * n + 1 : 2 * n;
  status |= curandGenerateUniform(generator, reals, count);  // generate
  if (situation == "normal") {
    status |= curandGenerateNormal(generator, reals, 2 * n - 1, 0, 1);
    square<<<1, 2 * n>>>(reals);
  }

  // With a stride of two, what lies between the elements is neither read nor written.
  cufftHandle plan;
  const int stride = situation == "gaps" ? 2 : 1;
  cufftPlanMany(&plan, 1, &n, &n, stride, situation == "distance" ? n + 1 : n, &n, 1, n / 2 + 1,
                CUFFT_R2C, 2 / stride);
  if (situation == "race") cufftSetStream(plan, other);
  if (situation == "undefined" || situation == "gaps") {
    cudaFree(reals);
    cudaMalloc(&reals, 2 * n * sizeof(float));
    cudaMemset2D(reals, 8, 0, 4, n);
  }
  if (situation == "inPlace")
    status |= cufftExecR2C(plan, reals, (cufftComplex*)reals);  // inPlace
  else if (situation != "tooMany")
    status |= cufftExecR2C(plan, reals + (situation == "misaligned"), spectrum);  // transform
  if (situation == "absentDevice") {
    cufftHandle spread;
    int devices[] = {0, 7};
    cufftCreate(&spread);
    status |= cufftXtSetGPUs(spread, 2, devices);  // absentDevice
    cufftDestroy(spread);
  }
  if (situation == "normal") square<<<1, n>>>((float*)spectrum);

  const cudaError_t error = cudaDeviceSynchronize();
  printf("%d %s\n", status, cudaGetErrorName(error));
  if (error != cudaSuccess) return 0;
  cufftDestroy(plan);
  curandDestroyGenerator(generator);
  cudaStreamDestroy(other);
  cudaFree(reals);
  cudaFree(spectrum);
}
