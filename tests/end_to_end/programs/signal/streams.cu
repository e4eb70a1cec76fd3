// nvcc: -lcufft -lcurand
// cuFFT and cuRAND wait for their turn in a stream, outlive their handles, and repeat in graphs.
#include <atomic>
#include <cstdio>
#include <initializer_list>

#include <cufft.h>
#include <curand_kernel.h>

constexpr int kPoints = 8;
cudaStream_t stream;
float* values;

void print(const char* label) {
  const int status = cudaStreamSynchronize(stream);
  printf("%s (%d):", label, status);
  for (int i = 0; i < kPoints; i++) printf(" %.3f", values[i]);
  printf("\n");
}

void waitForTheirTurn(cufftHandle plan, curandGenerator_t generator) {
  static std::atomic<bool> isOpen;
  values[0] = -1;
  cudaLaunchHostFunc(
      stream,
      [](void*) {
        while (!isOpen) {
        }
      },
      nullptr);
  curandGenerateUniform(generator, values, kPoints);
  cufftExecR2C(plan, values, (cufftComplex*)values);
  printf("before their turn: %g, %s\n", values[0], cudaGetErrorName(cudaStreamQuery(stream)));
  isOpen = true;
  print("after it");
}

template <class Body>
void repeatInAGraph(const char* label, Body body) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  const int status = body();
  printf("%s: captured with %d, %d\n", label, status, cudaStreamEndCapture(stream, &graph));
  cudaGraphInstantiate(&executable, graph);
  for (int i = 0; i < 3; i++) {
    cudaGraphLaunch(executable, stream);
    print("  launch");
  }
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

curandGenerator_t seeded(int type) {
  curandGenerator_t generator;
  curandCreateGenerator(&generator, curandRngType_t(type));
  curandSetStream(generator, stream);
  curandGenerateUniform(generator, values, kPoints);
  cudaStreamSynchronize(stream);
  return generator;
}

__global__ void drawDiscrete(float* values, curandDiscreteDistribution_t distribution) {
  curandStatePhilox4_32_10_t state;
  curand_init(5, threadIdx.x, 0, &state);
  values[threadIdx.x] = curand_discrete(&state, distribution);
}

int main() {
  cudaStreamCreate(&stream);
  cudaMallocHost(&values, (kPoints + 2) * sizeof(float));
  cufftHandle plan;
  cufftPlan1d(&plan, kPoints, CUFFT_R2C, 1);
  cufftSetStream(plan, stream);
  curandGenerator_t generator = seeded(CURAND_RNG_PSEUDO_DEFAULT);
  // A GPU loads the kernel at its first use, and may wait for the stream to do so.
  cufftExecR2C(plan, values, (cufftComplex*)values);
  print("in place");
  waitForTheirTurn(plan, generator);
  repeatInAGraph("both", [&] {
    return curandGenerateNormal(generator, values, kPoints, 0, 1) |
           cufftExecR2C(plan, values, (cufftComplex*)values);
  });
  curandGenerateUniform(generator, values, kPoints);
  cufftExecR2C(plan, values, (cufftComplex*)values);
  cufftDestroy(plan);
  curandDestroyGenerator(generator);
  print("after their handles");

  for (int type :
       {CURAND_RNG_PSEUDO_MRG32K3A, CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_QUASI_SOBOL32}) {
    generator = seeded(type);
    repeatInAGraph("uniform", [&] { return curandGenerateUniform(generator, values, kPoints); });
    curandGenerateUniform(generator, values, kPoints);
    print("  outside");
    curandDestroyGenerator(generator);
  }

  for (double mean : {0.7, 30.0, 1999.0, 5000.0}) {
    curandDiscreteDistribution_t distribution;
    curandCreatePoissonDistribution(mean, &distribution);
    drawDiscrete<<<1, kPoints, 0, stream>>>(values, distribution);
    print("discrete");
    curandDestroyDistribution(distribution);
  }
  cudaFreeHost(values);
  cudaStreamDestroy(stream);
}
