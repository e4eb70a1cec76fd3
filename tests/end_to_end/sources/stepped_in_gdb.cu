// For test_gdb.py, which finds its lines by their comments.
#include <cassert>
#include <csignal>
#include <cstdio>
#include <string>

namespace settings {
__constant__ int weights[4] = {1, 10, 100, 1000};
}
__device__ int launches;
__shared__ int leader;

enum class Side : char { Left, Right };
struct Tagged {
  unsigned tag : 3;
  int rest : 9;
};
struct Particle : Tagged {
  Side side;
  float mass;
  __device__ float weight(float g) const {
    return mass * g;  // in a method
  }
};
struct Wide {
  double a, b, c;
};

__device__ __forceinline__ int square(int x) {
  int product = x * x;  // inlined
  return product;
}

__device__ int factorial(int n) {
  if (n <= 1) {
    return 1;  // deepest
  }
  return n * factorial(n - 1);
}

__device__ Particle makeParticle(int id) {
  Particle made{{id & 7u, -id}, Side::Right, id * 0.5f};  // makes a particle
  return made;
}

__device__ Wide widen(int id) {
  return {id + 0.25, id + 0.5, id + 0.75};  // widens
}

static __global__ void reverse(int* data, int* total) {
  __shared__ int tile[64];
  int tid = blockIdx.x * blockDim.x + threadIdx.x;  // first
  tile[threadIdx.x] = data[tid];                    // loads
  if (threadIdx.x == 0) leader = tid + 1000;        // leads
  __syncthreads();                                  // waits
  int value = tile[63 - threadIdx.x];               // mirrors
  int next = __shfl_xor_sync(~0u, value, 1);        // shuffles
  atomicAdd(total, next + leader);                  // adds
  data[tid] = value;                                // stores
}  // ends

template <class T>
__global__ void compute(T* out, int limit) {
  extern __shared__ T scratch[];
  int digits[4] = {};
  int* last = digits + 3;
  for (int i = 0; i < 4; ++i) {                    // loops
    digits[i] = square(i) * settings::weights[i];  // squares
  }
  int chosen = 7;
  if (threadIdx.x < limit) {
    chosen += factorial(threadIdx.x);  // recurses
  } else {
    scratch[0] = 2.5f;  // the other way
    chosen *= 2;
  }
  Particle particle = makeParticle(threadIdx.x);  // joins
  Wide wide = widen(chosen);
  const auto scaled = [&](T by) {
    return particle.weight(by) + *last;  // in a lambda
  };
  out[threadIdx.x] = scaled(2) + wide.a + launches;
}

__global__ void mistake(int* data, int kind) {
  const int index = threadIdx.x * 100;
  if (kind == 0) data[index * 10000] = 1;    // overruns
  assert(kind != 1 || index != 300);         // asserts
  if (kind == 2 && index == 400) __brkpt();  // breaks
  if (kind == 2 && index == 500) __trap();   // traps
}

__global__ void spin(volatile int* state) {
  *state = 1;
  while (*state == 1) continue;  // spins
}

void interruptKernel() {
  int* state;
  cudaMallocHost(&state, sizeof *state);
  *state = 0;
  spin<<<1, 1>>>(state);
  while (*static_cast<volatile int*>(state) == 0) continue;
  raise(SIGINT);
  cudaDeviceSynchronize();
}

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  int values[128];
  for (int i = 0; i < 128; ++i) values[i] = 3 * i;
  int *data, *total;
  float* out;
  cudaMalloc(&data, sizeof values);
  cudaMalloc(&total, sizeof(int));
  cudaMalloc(&out, 8 * sizeof(float));
  cudaMemcpy(data, values, sizeof values, cudaMemcpyHostToDevice);
  cudaMemset(total, 0, sizeof(int));
  if (mode == "host") return *data;  // reads on the host
  if (mode == "spin") interruptKernel();
  if (mode == "mistake") mistake<<<1, 8>>>(data, std::stoi(argv[2]));
  reverse<<<2, 64>>>(data, total);  // launches
  compute<<<1, 8, 16>>>(out, 6);
  int sum = 0;
  float results[8] = {};
  cudaMemcpy(values, data, sizeof values, cudaMemcpyDeviceToHost);
  cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost);
  cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
  printf("%d %d %d %g %g\n", values[0], values[69], sum, results[4], results[7]);  // prints
}
