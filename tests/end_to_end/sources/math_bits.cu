// The exact bits of library functions and intrinsics that rest on the approximate instructions.
#include <cstdio>

constexpr int kCases = 4096;

// Each expression has a kernel of its own, so that none shares work with another.
// clang-format off
#define EXPRESSIONS(X)                                                                             \
    X(expf(a)) X(exp2f(a * 9)) X(exp10f(a)) X(expm1f(a)) X(logf(b)) X(log2f(b)) X(sinf(a))         \
    X(cosf(a)) X(tanf(a)) X(powf(b, a)) X(tanhf(a)) X(sinhf(a)) X(asinf(a / 16)) X(atan2f(a, b))   \
    X(erff(a)) X(erfcf(a)) X(lgammaf(b)) X(cbrtf(a)) X(hypotf(a, b)) X(sqrtf(b)) X(rsqrtf(b))      \
    X(__expf(a)) X(__logf(b)) X(__sinf(a)) X(__cosf(a)) X(__tanf(a)) X(__powf(b, a))               \
    X(__powf(10.0f, a)) X(a * rsqrtf(7.0f)) X(a / b) X(a / 7.0f) X(a / b + c) X(c - a / 7.0f)      \
    X(1 / b + c) X(a * c + a / b) X(a / b - c / a) X(__fdividef(a, b)) X(__fdividef(a, b) + c)     \
    X(__fdividef(a, 11.0f)) X(1 / (1 + expf(-a))) X(rsqrt((double)b)) X(exp((double)a))            \
    X(log((double)b)) X(pow((double)b, (double)a)) X(cbrt((double)a))
// clang-format on

__device__ float operand(unsigned seed) {
  seed = (seed ^ seed >> 15) * 0x85ebca6bu;
  seed = (seed ^ seed >> 13) * 0xc2b2ae35u;
  return __uint_as_float((122u << 23) + (seed >> 1) % (9u << 23) + (seed << 31));
}

__device__ unsigned long long bitsOf(float value) { return __float_as_uint(value); }
__device__ unsigned long long bitsOf(double value) { return __double_as_longlong(value); }

template <class Expression>
__global__ void sumBits(Expression expression, unsigned long long* sum) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const auto value = expression(operand(3 * i + 1), fabsf(operand(3 * i + 2)), operand(3 * i + 3));
  atomicAdd(sum, bitsOf(value) * (2 * i + 1));
}

template <class Expression>
bool print(const char* text, Expression expression, unsigned long long* sum) {
  unsigned long long result = 0;
  cudaMemset(sum, 0, sizeof result);
  sumBits<<<kCases / 128, 128>>>(expression, sum);
  if (cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost) != cudaSuccess) return false;
  printf("%016llx %s\n", result, text);
  return true;
}

int main() {
  unsigned long long* sum = nullptr;
  if (cudaMalloc(&sum, sizeof *sum) != cudaSuccess) return 1;
#define PRINT(...)                                                                                 \
  if (!print(#__VA_ARGS__, [] __device__(float a, float b, float c) { return __VA_ARGS__; }, sum)) \
    return 1;
  EXPRESSIONS(PRINT);
  return cudaFree(sum) == cudaSuccess ? 0 : 1;
}
