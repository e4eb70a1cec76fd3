// cuFFT's callbacks, which only its static library has. With -DSTAND_IN the program brings
// functions of its own in that library's place, since not every toolkit has it. It prints the same
// either way.
#include <cstdio>

#include <cufftXt.h>

#ifdef STAND_IN
#define NEVER_RUNS(name, ...)                                                             \
  extern "C" __attribute__((noinline, weak, aligned(16))) cufftResult name(__VA_ARGS__) { \
    return CUFFT_INTERNAL_ERROR;                                                          \
  }
NEVER_RUNS(culibosInit)
NEVER_RUNS(cufftPlanMany, cufftHandle*, int, int*, int*, int, int, int*, int, int, cufftType, int)
NEVER_RUNS(cufftDestroy, cufftHandle)
NEVER_RUNS(cufftXtExec, cufftHandle, void*, void*, int)
NEVER_RUNS(cufftXtSetCallback, cufftHandle, void**, cufftXtCallbackType, void**)
NEVER_RUNS(cufftXtClearCallback, cufftHandle, cufftXtCallbackType)
NEVER_RUNS(cufftXtSetCallbackSharedSize, cufftHandle, cufftXtCallbackType, size_t)
#endif

#define SHOW(...) printf("%d %s\n", int(__VA_ARGS__), #__VA_ARGS__)

__device__ float scale = 10;

__device__ cufftReal loadByte(void* data, size_t offset, void*, void*) {
  return scale * ((signed char*)data)[offset];
}

__device__ void storePower(void* data, size_t offset, cufftComplex value, void*, void*) {
  ((float*)data)[offset] = value.x * value.x + value.y * value.y;
}

__device__ cufftDoubleComplex loadWeighted(void* data, size_t offset, void* weights, void*) {
  const double weight = ((double*)weights)[offset];
  const cufftDoubleComplex value = ((cufftDoubleComplex*)data)[offset];
  return {value.x * weight, value.y * weight};
}

__device__ void storeHalved(void* data, size_t offset, double value, void*, void*) {
  ((double*)data)[offset] = value / 2;
}

__device__ void* routines[] = {(void*)loadByte, (void*)storePower, (void*)loadWeighted,
                               (void*)storeHalved};

template <class T>
T* filled(int count, int period) {
  T* values;
  cudaMallocManaged(&values, count * sizeof(T));
  for (int i = 0; i < count; i++) values[i] = T(1 + i % period);
  return values;
}

template <class T>
void print(const T* values, int count) {
  printf("%d:", cudaDeviceSynchronize());
  for (int i = 0; i < count; i++) printf(" %.0f", values[i] + 0.01);
  printf("\n");
}

int main() {
  void* routine[4];
  cudaMemcpyFromSymbol(routine, routines, sizeof routine);
  cufftHandle plan;
  int n = 4;

  // The input is every other byte, and the output has one number for each complex element.
  signed char* bytes = filled<signed char>(16, 7);
  float* powers = filled<float>(16, 1);
  cufftPlanMany(&plan, 1, &n, &n, 2, 8, &n, 1, 4, CUFFT_R2C, 2);
  SHOW(cufftXtSetCallback(plan, &routine[0], CUFFT_CB_UNDEFINED, nullptr));
  SHOW(cufftXtSetCallbackSharedSize(plan, CUFFT_CB_LD_REAL, 64));
  SHOW(cufftXtSetCallback(plan, &routine[0], CUFFT_CB_LD_REAL, nullptr));
  SHOW(cufftXtSetCallback(plan, &routine[1], CUFFT_CB_ST_COMPLEX, nullptr));
  SHOW(cufftXtSetCallbackSharedSize(plan, CUFFT_CB_LD_REAL, 64));
  SHOW(cufftXtExec(plan, bytes, powers, CUFFT_FORWARD));
  print(powers, 3);
  print(powers + 4, 3);
  cufftDestroy(plan);

  double *data = filled<double>(12, 5), *weights = filled<double>(6, 3);
  data[1] = data[5] = data[7] = data[11] = 0;
  cufftPlanMany(&plan, 1, &n, nullptr, 1, 0, nullptr, 1, 0, CUFFT_Z2D, 2);
  SHOW(cufftXtSetCallback(plan, &routine[2], CUFFT_CB_LD_COMPLEX_DOUBLE, (void**)&weights));
  SHOW(cufftXtSetCallback(plan, &routine[3], CUFFT_CB_ST_REAL_DOUBLE, nullptr));
  SHOW(cufftXtExec(plan, data, data, CUFFT_INVERSE));
  print(data, 4);
  print(data + 6, 4);
  for (int i = 0; i < 12; i++) data[i] = i % 2 == 0 ? i : 0;
  SHOW(cufftXtClearCallback(plan, CUFFT_CB_ST_REAL_DOUBLE));
  SHOW(cufftXtExec(plan, data, data, CUFFT_INVERSE));
  print(data, 4);
  cufftDestroy(plan);
  cudaFree(bytes);
  cudaFree(powers);
  cudaFree(data);
  cudaFree(weights);
}
