// nvcc: -lcufft
// Deliberate error: bad calls of cuFFT, each with its status.
#include <cstdio>

#include <cufftXt.h>

#define SHOW(...) printf("%2d %s\n", int(__VA_ARGS__), #__VA_ARGS__)

cufftHandle plan;
size_t size;

cufftResult once(cufftResult status) {
  if (status == CUFFT_SUCCESS) cufftDestroy(plan);
  return status;
}

cufftResult many(int rank, int n, int embedding, int stride, int distance,
                 cufftType type = CUFFT_C2C, int batch = 2) {
  int sizes[] = {n, n, n, n}, embeddings[] = {embedding, embedding, embedding, embedding};
  return once(cufftPlanMany(&plan, rank, sizes, embeddings, stride, distance, embeddings, stride,
                            distance, type, batch));
}

cufftResult typed(long long n, cudaDataType in, cudaDataType out, cudaDataType execution) {
  cufftCreate(&plan);
  const cufftResult status =
      cufftXtMakePlanMany(plan, 1, &n, nullptr, 1, n, in, nullptr, 1, n, out, 1, &size, execution);
  cufftDestroy(plan);
  return status;
}

void planning() {
  int n = 8;
  SHOW(cufftPlan1d(nullptr, 8, CUFFT_C2C, 1));
  SHOW(once(cufftPlan1d(&plan, 0, CUFFT_C2C, 1)));
  SHOW(once(cufftPlan1d(&plan, -8, CUFFT_C2C, 1)));
  SHOW(once(cufftPlan1d(&plan, 8, CUFFT_C2C, 0)));
  SHOW(once(cufftPlan1d(&plan, 8, CUFFT_C2C, -1)));
  SHOW(once(cufftPlan1d(&plan, 8, cufftType(3), 1)));
  SHOW(once(cufftPlan1d(&plan, 1, CUFFT_R2C, 1)));
  SHOW(once(cufftPlan2d(&plan, 0, 8, CUFFT_C2C)));
  SHOW(once(cufftPlan2d(&plan, 8, 0, CUFFT_C2C)));
  SHOW(once(cufftPlan2d(&plan, 8, -1, CUFFT_C2C)));
  SHOW(once(cufftPlan3d(&plan, 8, 0, 8, CUFFT_C2C)));
  SHOW(once(cufftPlan3d(&plan, 8, 8, 0, CUFFT_R2C)));
  SHOW(once(cufftPlanMany(&plan, 1, nullptr, nullptr, 1, 8, nullptr, 1, 8, CUFFT_C2C, 1)));
  SHOW(once(cufftPlanMany(&plan, 1, &n, &n, 1, 8, nullptr, 1, 8, CUFFT_C2C, 2)));
  SHOW(once(cufftPlanMany(&plan, 1, &n, nullptr, 1, 8, &n, 1, 8, CUFFT_C2C, 2)));
  SHOW(once(cufftPlanMany(&plan, 1, &n, nullptr, 0, -1, nullptr, -1, 0, CUFFT_C2C, 2)));
  SHOW(many(0, 8, 8, 1, 8));
  SHOW(many(4, 8, 8, 1, 4096));
  SHOW(many(1, 8, 8, 0, 8));
  SHOW(many(1, 8, 8, -1, 8));
  SHOW(many(1, 8, 8, 1, 0));
  SHOW(many(1, 8, 8, 1, 0, CUFFT_C2C, 1));
  SHOW(many(2, 8, 8, 1, 0, CUFFT_R2C, 1));
  SHOW(many(1, 8, 8, 1, -8));
  SHOW(many(1, 8, 0, 1, 8));
  SHOW(many(1, 8, 4, 1, 8));
  SHOW(many(2, 8, 4, 1, 64));
  SHOW(many(2, 8, 0, 1, 64));
  SHOW(typed(8, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F));
  SHOW(typed(8, CUDA_C_32F, CUDA_C_64F, CUDA_C_64F));
  SHOW(typed(8, CUDA_C_32F, CUDA_C_32F, CUDA_C_64F));
  SHOW(typed(8, CUDA_R_32F, CUDA_C_32F, CUDA_R_32F));
  SHOW(typed(8, CUDA_C_32I, CUDA_C_32I, CUDA_C_32I));
  SHOW(typed(12, CUDA_C_16F, CUDA_C_16F, CUDA_C_16F));
  SHOW(cufftEstimate1d(8, CUFFT_C2C, 1, nullptr));
  SHOW(cufftEstimate1d(0, CUFFT_C2C, 1, &size));
  SHOW(cufftEstimate3d(8, 8, 8, CUFFT_D2Z, &size));
}

void lifeOfAPlan(cufftComplex* data) {
  long long value;
  SHOW(cufftCreate(nullptr));
  SHOW(cufftDestroy(12345));
  SHOW(cufftDestroy(0));
  SHOW(cufftSetStream(12345, nullptr));
  SHOW(cufftExecC2C(12345, data, data, CUFFT_FORWARD));
  SHOW(cufftCreate(&plan));
  SHOW(cufftExecC2C(plan, data, data, CUFFT_FORWARD));
  SHOW(cufftGetSize(plan, &size));
  SHOW(cufftSetStream(plan, nullptr));
  SHOW(cufftGetPlanPropertyInt64(plan, NVFFT_PLAN_PROPERTY_INT64_PATIENT_JIT, &value));
  SHOW(cufftGetPlanPropertyInt64(plan, cufftProperty(77), &value));
  SHOW(cufftGetSize1d(plan, 8, CUFFT_C2C, 1, &size));
  SHOW(cufftMakePlan1d(plan, 8, CUFFT_C2C, 1, &size));
  SHOW(cufftMakePlan1d(plan, 16, CUFFT_C2C, 1, &size));
  SHOW(cufftGetSize(plan, nullptr));
  SHOW(cufftGetSize1d(plan, 8, CUFFT_C2C, 1, &size));
  SHOW(cufftSetPlanPropertyInt64(plan, NVFFT_PLAN_PROPERTY_INT64_PATIENT_JIT, 1));
  SHOW(cufftXtSetWorkAreaPolicy(plan, CUFFT_WORKAREA_MINIMAL, &size));
  void* routine = data;
  SHOW(cufftXtSetCallback(plan, &routine, CUFFT_CB_LD_COMPLEX, nullptr));
  SHOW(cufftXtClearCallback(plan, CUFFT_CB_LD_COMPLEX));
  SHOW(cufftXtSetCallbackSharedSize(plan, CUFFT_CB_LD_COMPLEX, 16));
  SHOW(cufftDestroy(plan));
  SHOW(cufftDestroy(plan));
  cufftCreate(&plan);
  SHOW(cufftMakePlan1d(plan, 8, CUFFT_C2C, 1, nullptr));
  cufftDestroy(plan);
}

void executing(cufftComplex* data) {
  cufftReal* const reals = (cufftReal*)(data + 64);
  cufftPlan1d(&plan, 8, CUFFT_C2C, 1);
  SHOW(cufftExecC2C(plan, data, data, 0));
  SHOW(cufftExecC2C(plan, data, data, 2));
  SHOW(cufftExecC2C(plan, data, nullptr, CUFFT_FORWARD));
  SHOW(cufftExecC2C(plan, (cufftComplex*)(reals + 1), data, CUFFT_FORWARD));
  SHOW(cufftExecR2C(plan, reals, data));
  SHOW(cufftExecZ2Z(plan, (cufftDoubleComplex*)data, (cufftDoubleComplex*)data, CUFFT_FORWARD));
  cufftDestroy(plan);
  cufftPlan1d(&plan, 8, CUFFT_R2C, 1);
  SHOW(cufftExecR2C(plan, reals + 1, data));
  SHOW(cufftExecC2R(plan, data, reals));
  SHOW(cufftXtExec(plan, reals, data, CUFFT_INVERSE));
  SHOW(cufftXtExec(plan, reals, data, 0));
  cufftDestroy(plan);
  cufftPlan1d(&plan, 8, CUFFT_C2R, 1);
  SHOW(cufftExecC2R(plan, data, reals + 1));
  SHOW(cufftXtExec(plan, data, reals, CUFFT_FORWARD));
  cufftDestroy(plan);
  cufftPlan1d(&plan, 9, CUFFT_R2C, 1);
  SHOW(cufftExecR2C(plan, reals + 1, data));
  cufftDestroy(plan);

  cufftCreate(&plan);
  cufftSetAutoAllocation(plan, 0);
  SHOW(cufftMakePlan1d(plan, 1 << 16, CUFFT_C2C, 1, &size));
  printf("work area: %zu\n", size);
  SHOW(cufftExecC2C(plan, data, data, CUFFT_FORWARD));
  SHOW(cufftSetWorkArea(plan, data + (1 << 16)));
  SHOW(cufftExecC2C(plan, data, data, CUFFT_FORWARD));
  SHOW(cudaDeviceSynchronize());
  cufftDestroy(plan);
}

int main() {
  cufftComplex* data;
  cudaMalloc(&data, 4 << 20);
  cudaMemset(data, 0, 4 << 20);
  planning();
  lifeOfAPlan(data);
  executing(data);
  cudaFree(data);
}
