// Transforms on several devices, whose results are 0, 1, 2 and so on. It prints where those lie.
#include <cmath>
#include <complex>
#include <cstdio>
#include <vector>

#include <cufftXt.h>

using Values = std::vector<std::complex<double>>;

void printShare(const void* data, size_t count) {
  Values share(count);
  cudaMemcpy(share.data(), data, 16 * count, cudaMemcpyDefault);
  const long first = std::lround(share[0].real());
  printf(" %zu from %ld", count, first);
  for (size_t i = 1; i < count; i++) {
    if (std::lround(share[i].real()) != first + i) {
      printf(", at %zu %ld", i, std::lround(share[i].real()));
      break;
    }
  }
  printf(";");
}

void run(int count, std::vector<int> sizes, int batch) {
  int devices[] = {0, 1, 0}, points = 1;
  for (int size : sizes) points *= size;
  size_t workSizes[3];
  cufftHandle plan;
  cufftCreate(&plan);
  cufftXtSetGPUs(plan, count, devices);
  cufftMakePlanMany(plan, sizes.size(), sizes.data(), nullptr, 1, 0, nullptr, 1, 0, CUFFT_Z2Z,
                    batch, workSizes);
  if (cufftXt1dFactors factors;
      points == sizes[0] && batch == 1 && !cufftXtQueryPlan(plan, &factors, CUFFT_QUERY_1D_FACTORS))
    printf("substrings of %lld, %lld apart\n", factors.substringLength, factors.factor1);

  Values values(points * batch);
  for (size_t i = 0; i < values.size(); i++) values[i] = double(i) / points;
  cudaLibXtDesc *first, *second;
  cufftXtMalloc(plan, &first, CUFFT_XT_FORMAT_INPLACE);
  cufftXtMalloc(plan, &second, CUFFT_XT_FORMAT_INPLACE);
  const cudaXtDesc& array = *second->descriptor;
  for (int i = 0; i < count; i++) {
    cudaSetDevice(array.GPUs[i]);
    cudaMemset(array.data[i], 0, array.size[i]);
  }
  cufftXtMemcpy(plan, first, values.data(), CUFFT_COPY_HOST_TO_DEVICE);
  cufftXtExecDescriptorZ2Z(plan, first, first, CUFFT_INVERSE);
  cufftXtMemcpy(plan, second, first, CUFFT_COPY_DEVICE_TO_DEVICE);
  cufftXtExecDescriptorZ2Z(plan, second, second, CUFFT_FORWARD);

  printf("format %d:", second->subFormat);
  for (int i = 0; i < count; i++) printShare(array.data[i], array.size[i] / 16);
  cufftXtMemcpy(plan, values.data(), second, CUFFT_COPY_DEVICE_TO_HOST);
  int wrong = 0;
  for (size_t i = 0; i < values.size(); i++) wrong += !(std::abs(values[i] - double(i)) < 1e-6);
  printf(" %d wrong\n", wrong);
  cufftXtFree(first);
  cufftXtFree(second);
  cufftDestroy(plan);
}

int main() {
  run(3, {35, 34}, 1);
  run(2, {33, 35, 32}, 1);
  run(3, {16}, 5);
  run(2, {1024}, 1);
}
