// nvcc: -lcublas -lcublasLt
// Deliberate error: bad arguments.
// Statuses, defaults, empty problems, unusual strides and NaNs.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <vector>

FILE* out;
cublasHandle_t blas;
float *x, *y, *a;
constexpr auto N = CUBLAS_OP_N, T = CUBLAS_OP_T;
constexpr auto kLower = CUBLAS_FILL_MODE_LOWER;
constexpr auto kLeft = CUBLAS_SIDE_LEFT;
constexpr auto kUnit = CUBLAS_DIAG_UNIT;
const float zero = 0, one = 1, two = 2;
constexpr int kRoom = 1 << 16;

void put(float* to, std::vector<float> values) {
  cudaMemcpy(to, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice);
}

template <class Element>
void print(const Element* from, int count) {
  std::vector<Element> values(count);
  cudaMemcpy(values.data(), from, count * sizeof(Element), cudaMemcpyDefault);
  for (double value : values) std::fprintf(out, " %.9g", std::isnan(value) ? NAN : value);
  std::fprintf(out, "\n");
}

#define STATUS(...) std::fprintf(out, "%s: %d\n", #__VA_ARGS__, int(__VA_ARGS__))
// Prints the first elements of a result after the call.
#define SHOW(result, count, ...)                                \
  std::fprintf(out, "%s: %d,", #__VA_ARGS__, int(__VA_ARGS__)); \
  print(result, count)

void handles() {
  for (int code : {0, 1, 3, 7, 8, 11, 13, 14, 15, 16, 2}) {
    const auto status = cublasStatus_t(code);
    std::fprintf(out, "%s: %s\n", cublasGetStatusName(status), cublasGetStatusString(status));
  }
  int value = -1;
  cublasMath_t math{};
  SHOW(&value, 1, cublasGetProperty(MAJOR_VERSION, &value));
  STATUS(cublasGetProperty(libraryPropertyType(9), &value));
  STATUS(cublasGetVersion(nullptr, &value));
  STATUS(cublasDestroy(nullptr));
  STATUS(cublasSscal(nullptr, 1, &one, x, 1));
  STATUS(cublasSetPointerMode(blas, cublasPointerMode_t(2)));
  STATUS(cublasSetAtomicsMode(blas, cublasAtomicsMode_t(2)));
  for (int mode : {1, 2, 3, 4, 5, 8, 12, 19, 32, 0}) {
    const int status = cublasSetMathMode(blas, cublasMath_t(mode));
    cublasGetMathMode(blas, &math);
    std::fprintf(out, "math mode %d: %d, %d\n", mode, status, math);
  }
  STATUS(cublasSetSmCountTarget(blas, -1));
  STATUS(cublasSetSmCountTarget(blas, 1000));
  STATUS(cublasSetSmCountTarget(blas, 0));
  STATUS(cublasSetWorkspace(blas, x + 1, 1024));
  float host[8] = {};
  STATUS(cublasSetVector(-1, 4, host, 1, x, 1));
  STATUS(cublasSetVector(2, 0, host, 1, x, 1));
  STATUS(cublasSetVector(2, 4, host, 0, x, 1));
  STATUS(cublasGetVector(2, 4, x, -1, host, 1));
  STATUS(cublasSetVector(0, 4, nullptr, 1, nullptr, 1));
  STATUS(cublasSetMatrix(2, 2, 4, host, 1, x, 2));
  STATUS(cublasGetMatrix(2, -1, 4, x, 2, host, 2));
  cudaGetLastError();
}

void vectors() {
  float result = -1;
  int index = -1;
  put(x, {1, -2, 3, -3}), put(y, {10, 20, 30, 40});
  SHOW(&result, 1, cublasSdot(blas, -1, x, 1, y, 1, &result));
  SHOW(&result, 1, cublasSdot(blas, 3, x, 0, y, 1, &result));
  SHOW(&result, 1, cublasSasum(blas, 3, x, -1, &result));
  SHOW(&result, 1, cublasSasum(blas, 3, x, 0, &result));
  SHOW(&result, 1, cublasSnrm2(blas, 1, x, -1, &result));
  SHOW(&result, 1, cublasSnrm2(blas, 4, x, 0, &result));
  SHOW(&index, 1, cublasIsamax(blas, 4, x, 1, &index));
  SHOW(&index, 1, cublasIsamax(blas, 4, x, -1, &index));
  SHOW(&index, 1, cublasIsamin(blas, 0, x, 1, &index));
  SHOW(x, 4, cublasSscal(blas, 4, &two, x, -1));
  SHOW(y, 4, cublasSaxpy(blas, -1, &two, x, 1, y, 1));
  SHOW(y, 4, cublasSaxpy(blas, 4, &two, x, 0, y, 1));
  SHOW(y, 4, cublasScopy(blas, 3, x, 0, y, 1));
  SHOW(y, 4, cublasSaxpy(blas, 4, &two, y, 1, y, 1));
  put(x, {1, NAN, 3, INFINITY});
  SHOW(&index, 1, cublasIsamax(blas, 3, x, 1, &index));
  SHOW(&result, 1, cublasSnrm2(blas, 3, x, 1, &result));
  SHOW(&result, 1, cublasSnrm2(blas, 2, x + 2, 1, &result));
  SHOW(y, 4, cublasSaxpy(blas, 4, &zero, x, 1, y, 1));
  SHOW(x, 4, cublasSscal(blas, 4, &zero, x, 1));
  put(x, {0x3p100, 0x4p100, 0x3p-100, 0x4p-100});
  SHOW(&result, 1, cublasSnrm2(blas, 2, x, 1, &result));
  SHOW(&result, 1, cublasSnrm2(blas, 2, x + 2, 1, &result));
}

void matrices() {
  put(a, {NAN, NAN, NAN, NAN}), put(x, {1, 2, 3, 4}), put(y, {1, 2, 3, 4});
  STATUS(cublasSgemv(blas, N, -1, 2, &one, a, 2, x, 1, &one, y, 1));
  STATUS(cublasSgemv(blas, N, 2, 2, &one, a, 1, x, 1, &one, y, 1));
  STATUS(cublasSgemv(blas, N, 2, 2, &one, a, 2, x, 0, &one, y, 1));
  STATUS(cublasSgemv(blas, N, 0, 2, &one, a, 0, x, 1, &one, y, 1));
  STATUS(cublasSgbmv(blas, N, 2, 2, 1, 1, &one, a, 2, x, 1, &one, y, 1));
  STATUS(cublasSsymv(blas, CUBLAS_FILL_MODE_FULL, 2, &one, a, 2, x, 1, &one, y, 1));
  STATUS(cublasStbmv(blas, kLower, N, kUnit, 2, 2, a, 2, x, 1));
  STATUS(cublasStrsv(blas, kLower, N, cublasDiagType_t(2), 2, a, 2, x, 1));
  STATUS(cublasSger(blas, 2, 2, &one, x, 1, y, 0, a, 2));
  SHOW(y, 4, cublasSgemm(blas, N, N, 2, 2, 2, &zero, a, 2, x, 2, &two, y, 2));
  SHOW(y, 4, cublasSgemm(blas, N, N, 2, 2, 0, &one, nullptr, 2, nullptr, 1, &two, y, 2));
  SHOW(y, 4, cublasSsyrk(blas, kLower, N, 2, 0, &one, a, 2, &two, y, 2));
  SHOW(y, 4, cublasSgeam(blas, T, N, 2, 2, &one, x, 2, &zero, a, 2, y, 2));
  SHOW(y, 4, cublasSgeam(blas, N, N, 2, 2, &two, x, 2, &zero, nullptr, 2, y, 2));
  SHOW(y, 4, cublasSdgmm(blas, kLeft, 2, 2, x, 2, x + 1, 0, y, 2));
  SHOW(a, 4, cublasSgemm(blas, N, N, 2, 2, 2, &one, x, 2, x, 2, &zero, a, 2));
  STATUS(cublasSgemm(blas, N, N, 2, 2, 3, &one, a, 2, x, 2, &one, y, 2));
  STATUS(cublasSgemm(blas, N, N, 2, 2, 2, &one, a, 2, x, 2, &one, y, 1));
  STATUS(cublasSgemm(blas, N, N, 2, 2, 0, &one, a, 2, x, 0, &one, y, 2));
  STATUS(cublasSgemm(blas, N, N, 0, 2, 2, &one, a, 0, x, 2, &one, y, 0));
  STATUS(cublasSgemm(blas, N, N, 0, 0, 0, nullptr, nullptr, 1, nullptr, 1, nullptr, nullptr, 1));
  STATUS(cublasSgemm(blas, N, N, 2, 2, 2, nullptr, a, 2, x, 2, &one, y, 2));
  STATUS(cublasSgemm(blas, CUBLAS_OP_CONJG, N, 2, 2, 2, &one, a, 2, x, 2, &one, y, 2));
  STATUS(cublasSgemmStridedBatched(blas, N, N, 2, 2, 2, &one, a, 2, 0, x, 2, 0, &one, y, 2, 4, -1));
  STATUS(cublasSgemmStridedBatched(blas, N, N, 2, 2, 2, &one, a, 2, 0, x, 2, 0, &one, y, 2, 4, 0));
  STATUS(cublasSgeam(blas, T, N, 2, 2, &one, y, 2, &one, a, 2, y, 2));
  STATUS(cublasSgeam(blas, N, T, 2, 2, &one, a, 2, &zero, y, 2, y, 2));
  STATUS(cublasSgeam(blas, N, N, 2, 2, &one, a, 2, &zero, nullptr, 1, y, 2));
  STATUS(cublasSsymm(blas, cublasSideMode_t(2), kLower, 2, 2, &one, a, 2, x, 2, &one, y, 2));
  STATUS(cublasCherk(blas, kLower, T, 2, 2, &one, (cuComplex*)a, 2, &one, (cuComplex*)y, 2));
  const int whole = 1;
  const auto bytes = [&](cublasOperation_t op, int m, int k, int lda, int offset) {
    return cublasGemmEx(blas, op, N, m, 3, k, &whole, (char*)a + offset, CUDA_R_8I, lda, x,
                        CUDA_R_8I, 8, &whole, y, CUDA_R_32I, m, CUBLAS_COMPUTE_32I,
                        CUBLAS_GEMM_DEFAULT);
  };
  STATUS(bytes(N, 4, 4, 4, 0));
  STATUS(bytes(T, 4, 4, 5, 0));
  STATUS(bytes(T, 3, 4, 4, 0));
  STATUS(bytes(T, 4, 3, 4, 0));
  STATUS(bytes(T, 4, 4, 4, 1));
}

// Tensor cores keep 10 bits of a float's fraction.
void precision() {
  constexpr int n = 256;
  std::vector<float> identity(n * n), values(n * n);
  for (int i = 0; i < n; ++i) identity[i * (n + 1)] = 1;
  for (int i = 0; i < 8; ++i) values[i] = 1024 + i / 4.f;
  put(a, identity), put(x, values);
  const auto multiply = [](cublasComputeType_t compute) {
    return cublasGemmEx(blas, N, N, n, n, n, &one, a, CUDA_R_32F, n, x, CUDA_R_32F, n, &zero, y,
                        CUDA_R_32F, n, compute, CUBLAS_GEMM_DEFAULT);
  };
  SHOW(y, 8, multiply(CUBLAS_COMPUTE_32F));
  SHOW(y, 8, multiply(CUBLAS_COMPUTE_32F_FAST_TF32));
  SHOW(y, 8, multiply(CUBLAS_COMPUTE_32F_FAST_16F));
  SHOW(y, 8, multiply(CUBLAS_COMPUTE_32F_FAST_16BF));
  cublasSetMathMode(blas, CUBLAS_TF32_TENSOR_OP_MATH);
  SHOW(y, 8, cublasSgemm(blas, N, N, n, n, n, &one, a, n, x, n, &zero, y, n));
  SHOW(y, 8, multiply(CUBLAS_COMPUTE_32F));
  SHOW(y, 8, multiply(CUBLAS_COMPUTE_32F_PEDANTIC));
  cublasSetMathMode(blas, CUBLAS_DEFAULT_MATH);
}

void solvers() {
  float** const pointers = reinterpret_cast<float**>(x);
  int *const pivots = reinterpret_cast<int*>(x + 8), *const infos = pivots + 3;
  float* const places[] = {a, y};
  cudaMemcpy(pointers, places, sizeof places, cudaMemcpyHostToDevice);
  put(a, {1, 2, 4, 2, 4, 8, 1, 0, 2});
  SHOW(infos, 1, cublasSmatinvBatched(blas, 3, pointers, 3, pointers + 1, 3, infos, 1));
  SHOW(pivots, 4, cublasSgetrfBatched(blas, 3, pointers, 3, pivots, infos, 1));
  SHOW(infos, 1, cublasSgetriBatched(blas, 3, pointers, 3, pivots, pointers + 1, 3, infos, 1));
  STATUS(cublasSgetrfBatched(blas, -1, pointers, 3, pivots, infos, 1));
  STATUS(cublasSgetrfBatched(blas, 3, pointers, 2, pivots, infos, 1));
  STATUS(cublasSmatinvBatched(blas, 33, pointers, 33, pointers + 1, 33, infos, 1));
  int info = 9;
  SHOW(&info, 1, cublasSgetrsBatched(blas, N, 3, -1, pointers, 3, pivots, pointers, 3, &info, 1));
  SHOW(&info, 1, cublasSgetrsBatched(blas, N, 3, 1, pointers, 3, pivots, pointers, 2, &info, 1));
  SHOW(&info, 1, cublasSgeqrfBatched(blas, 3, 3, pointers, 2, pointers + 1, &info, 1));
  SHOW(&info, 1, cublasSgelsBatched(blas, N, 3, 3, 1, pointers, 2, pointers, 3, &info, infos, 1));
  STATUS(cublasSgelsBatched(blas, T, 3, 3, 1, pointers, 3, pointers + 1, 3, &info, infos, 1));
  STATUS(cublasSgelsBatched(blas, N, 2, 3, 1, pointers, 3, pointers + 1, 3, &info, infos, 1));
}

// The size and default of each attribute.
template <class Descriptor, class Attribute, class... Rest>
void defaults(const char* name, Descriptor descriptor,
              cublasStatus_t (*get)(Descriptor, Attribute, Rest...), int count) {
  std::fprintf(out, "%s:", name);
  for (int which = 0; which < count; ++which) {
    std::size_t size = 0;
    long long value = 0;
    if (get(descriptor, Attribute(which), nullptr, 0, &size) != 0) continue;
    get(descriptor, Attribute(which), &value, size, &size);
    std::fprintf(out, " %d=%llx/%zu", which, value, size);
  }
  std::fprintf(out, "\n");
}

void descriptors() {
  cublasLtMatrixLayout_t layout;
  cublasLtMatmulDesc_t matmul;
  cublasLtMatmulPreference_t preference;
  cublasLtMatrixLayoutCreate(&layout, CUDA_R_16F, 3, 4, 5);
  cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatmulPreferenceCreate(&preference);
  defaults("layout", layout, cublasLtMatrixLayoutGetAttribute, 9);
  defaults("matmul", matmul, cublasLtMatmulDescGetAttribute, 38);
  defaults("preference", preference, cublasLtMatmulPreferenceGetAttribute, 13);
  long long value = 0;
  std::size_t size = 0;
  STATUS(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ROWS, &value, 4));
  STATUS(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &value, 8));
  STATUS(cublasLtMatrixLayoutGetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &value, 8, &size));
  STATUS(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_TRANSA, nullptr, 4));
  STATUS(cublasLtMatmulDescSetAttribute(matmul, cublasLtMatmulDescAttributes_t(63), &value, 4));
  STATUS(cublasLtMatrixLayoutDestroy(layout));
  STATUS(cublasLtMatmulDescDestroy(matmul));
  STATUS(cublasLtMatmulPreferenceDestroy(preference));
  STATUS(cublasLtMatmulDescDestroy(nullptr));
}

int main() {
  // NVIDIA's library complains on stdout, and Ocelot on stderr.
  out = fdopen(dup(STDOUT_FILENO), "w");
  if (std::freopen("/dev/null", "w", stdout) == nullptr) return 1;
  cublasCreate(&blas);
  for (float** array : {&x, &y, &a}) cudaMalloc(array, kRoom * sizeof(float));
  handles();
  vectors();
  precision();
  descriptors();
  solvers();
  matrices();
  cublasDestroy(blas);
  return cudaDeviceSynchronize();
}
