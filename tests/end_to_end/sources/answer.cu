// Prints "42 on Ocelot", computed by a kernel. With an argument it makes no CUDA call.
#include <cstdio>
#include <cstring>

__global__ void multiply(int* result, int a, int b) { *result = a * b; }

static int printAnswer() {
  int* result = nullptr;
  int answer = 0;
  cudaDeviceProp properties;
  cudaError_t error = cudaMalloc(&result, sizeof answer);
  if (!error) {
    multiply<<<1, 1>>>(result, 6, 7);
    error = cudaGetLastError();
  }
  if (!error) error = cudaMemcpy(&answer, result, sizeof answer, cudaMemcpyDeviceToHost);
  if (!error) error = cudaGetDeviceProperties(&properties, 0);
  if (!error) error = cudaFree(result);
  if (error) {
    std::printf("error %d\n", error);
  } else {
    std::printf("%d on %s\n", answer, std::strstr(properties.name, "Ocelot") ? "Ocelot" : "a GPU");
  }
  std::fflush(stdout);
  return error != cudaSuccess;
}

#ifdef LIBRARY
extern "C" int answer() { return printAnswer(); }
#else
int main(int argc, char**) { return argc > 1 ? std::puts("no CUDA today") < 0 : printAnswer(); }
#endif
