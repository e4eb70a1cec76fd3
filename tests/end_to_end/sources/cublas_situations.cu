// cuBLAS as work in streams, used well and badly. The argument names the situation.
#include <cublasLt.h>
#include <cublasXt.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

constexpr int n = 16;
constexpr auto N = CUBLAS_OP_N;
const float zero = 0, one = 1;
cublasHandle_t blas;
cudaStream_t stream;
float *a, *b, *c;

__global__ void fill(float* data, int count, float value) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) data[i] = value;  // fill
}

__global__ void fillLower(float* data) {
  for (int j = 0; j <= threadIdx.x; ++j) data[threadIdx.x + j * n] = 1;
}

__global__ void addUp(float* data) {
  for (int i = 1; i < n * n; ++i) data[0] += data[i];
}

float first(const float* data) {
  float value = -1;
  cudaStreamSynchronize(stream);
  cudaMemcpy(&value, data, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

int multiply(const float* alpha = &one, const float* beta = &zero, int lda = n) {
  return cublasSgemm(blas, N, N, n, n, n, alpha, a, lda, b, n, beta, c, n);  // multiply
}

template <class Calls>
cudaGraph_t captured(Calls calls) {
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  calls();
  cudaStreamEndCapture(stream, &graph);
  return graph;
}

// Launches the first twice, and then once as updated to the second.
void launch(cudaGraph_t graph, cudaGraph_t update) {
  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo outcome;
  cudaGraphInstantiate(&executable, graph);
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(executable, stream);
  if (update != nullptr && cudaGraphExecUpdate(executable, update, &outcome) == cudaSuccess) {
    cudaGraphLaunch(executable, stream);
    cudaGraphDestroy(update);
  }
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

// The call returns while the stream is held up, and has taken its scalar by then.
void asynchronous() {
  static std::atomic<bool> released;
  cudaLaunchHostFunc(
      stream,
      [](void*) {
        while (!released) std::this_thread::yield();
      },
      nullptr);
  float alpha = 2;
  multiply(&alpha);
  alpha = 5;
  std::printf("%s ", cudaGetErrorName(cudaStreamQuery(stream)));
  released = true;
  std::printf("%g\n", first(c));
}

void graph() {
  fill<<<1, 32, 0, stream>>>(c, n * n, 0);
  const float ten = 10;
  launch(captured([] { multiply(&one, &one); }), captured([&] { multiply(&ten, &one); }));
  std::printf("%g\n", first(c));
}

void betweenKernels() {
  multiply();
  addUp<<<1, 1, 0, stream>>>(c);
  multiply(&one, &one);
  addUp<<<1, 1, 0, stream>>>(c);
  std::printf("%g\n", first(c));
}

// Neither the other triangle nor the old C is read.
void triangle() {
  float* lower;
  cudaMalloc(&lower, n * n * sizeof(float));
  fillLower<<<1, n, 0, stream>>>(lower);
  cublasSsymm(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, n, n, &one, lower, n, b, n, &zero, c,
              n);
  std::printf("%g\n", first(c));
  cudaFree(lower);
}

// Two streams write the top and the bottom of one matrix.
void blocks() {
  cudaStreamSynchronize(stream);
  cublasSgemm(blas, N, N, n / 2, n, n, &one, a, n, b, n, &zero, c, n);
  cublasSetStream(blas, nullptr);
  cublasSgemm(blas, N, N, n / 2, n, n, &one, a, n, b, n, &zero, c + n / 2, n);
  cudaDeviceSynchronize();
  std::printf("%g\n", first(c + n - 1));
}

// Each is large enough for OpenBLAS to share it among its own threads.
void threads() {
  constexpr int kSize = 192;
  std::vector<std::thread> all;
  std::atomic<int> total = 0;
  for (int t = 1; t <= 6; ++t) {
    all.emplace_back([t, &total] {
      cublasHandle_t own;
      float *in, *out, sum = 0;
      cublasCreate(&own);
      cublasSetStream(own, cudaStreamPerThread);
      for (float** array : {&in, &out}) cudaMalloc(array, kSize * kSize * sizeof(float));
      fill<<<1, 256, 0, cudaStreamPerThread>>>(in, kSize * kSize, t);
      cublasSgemm(own, N, N, kSize, kSize, kSize, &one, in, kSize, in, kSize, &zero, out, kSize);
      cublasSasum(own, kSize * kSize, out, 1, &sum);
      total += sum / kSize / kSize / kSize;
      for (float* array : {in, out}) cudaFree(array);
      cublasDestroy(own);
    });
  }
  for (std::thread& thread : all) thread.join();
  std::printf("%d\n", total.load());
}

// cuBLAS-XT takes the host's memory too, and returns with the result.
void onHost() {
  cublasXtHandle_t handle;
  int device = 0;
  cublasXtCreate(&handle);
  cublasXtDeviceSelect(handle, 1, &device);
  cudaStreamSynchronize(stream);
  std::vector<float> factor(n * n, 5), result(n * n, 1);
  cublasXtSgemm(handle, N, N, n, n, n, &one, a, n, factor.data(), n, &one, result.data(), n);
  std::printf("%g\n", result.back());
  cublasXtDestroy(handle);
}

// Each row has an alpha and a beta of its own: 1 and 3 in the first, 3 and 3 in the others.
void rowFactors() {
  float* factors;
  cudaMalloc(&factors, 2 * n * sizeof(float));
  fill<<<1, 32, 0, stream>>>(factors, 2 * n, 3);
  fill<<<1, 32, 0, stream>>>(factors, 1, 1);
  cublasLtMatmulDescOpaque_t how;
  cublasLtMatrixLayoutOpaque_t square;
  cublasLtMatmulDescInit(&how, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatrixLayoutInit(&square, CUDA_R_32F, n, n, n);
  const cublasLtPointerMode_t mode = CUBLASLT_POINTER_MODE_DEVICE_VECTOR;
  cublasLtMatmulDescSetAttribute(&how, CUBLASLT_MATMUL_DESC_POINTER_MODE, &mode, sizeof mode);
  cublasLtMatmul(cublasLtHandle_t(blas), &how, factors, a, &square, b, &square, factors + n, a,
                 &square, c, &square, nullptr, nullptr, 0, stream);
  std::printf("%g %g\n", first(c + n), first(c + 1));
  cudaFree(factors);
}

// Each matrix of a batch in turn has the largest result. The last product has none so large.
void amaxOfBatch() {
  constexpr int kBatch = 3;
  constexpr std::int64_t kStride = n * n;
  constexpr unsigned char kOne = 0x38, kTwo = 0x40;
  unsigned char *factors, *results;
  float* amax;
  cudaMalloc(&factors, kBatch * kStride);
  cudaMalloc(&results, kBatch * kStride);
  cudaMalloc(&amax, sizeof(float));
  cublasLtMatmulDescOpaque_t how;
  cublasLtMatmulDescInit(&how, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const cublasOperation_t op = CUBLAS_OP_T;
  cublasLtMatmulDescSetAttribute(&how, CUBLASLT_MATMUL_DESC_TRANSA, &op, sizeof op);
  cublasLtMatmulDescSetAttribute(&how, CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, &amax, sizeof amax);
  const auto batchOf = [&](cudaDataType type) {
    cublasLtMatrixLayoutOpaque_t layout;
    const int count = kBatch;
    const std::int64_t stride = kStride;
    cublasLtMatrixLayoutInit(&layout, type, n, n, n);
    cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, 4);
    cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride,
                                     8);
    return layout;
  };
  auto bytes = batchOf(CUDA_R_8F_E4M3), halves = batchOf(CUDA_R_16BF);
  for (int largest = 0; largest <= kBatch; ++largest) {
    cudaMemsetAsync(factors, kOne, kBatch * kStride, stream);
    if (largest < kBatch) cudaMemsetAsync(factors + largest * kStride, kTwo, kStride, stream);
    cublasLtMatmul(cublasLtHandle_t(blas), &how, &one, factors, &bytes, factors, &bytes, &zero,
                   nullptr, &halves, results, &bytes, nullptr, nullptr, 0, stream);
    std::printf("%g\n", first(amax));
  }
  for (void* array : {(void*)factors, (void*)results, (void*)amax}) cudaFree(array);
}

// Nothing is mapped after x.
void lastPage() {
  constexpr int kPage = 4096, kRows = 8, kColumns = 11;
  auto* const page =
      static_cast<char*>(mmap(nullptr, 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(page, kPage, PROT_READ | PROT_WRITE);
  cudaHostRegister(page, kPage, cudaHostRegisterDefault);
  cuComplex* const x = reinterpret_cast<cuComplex*>(page + kPage) - kColumns;
  const cuComplex alpha{1, 0}, beta{0, 0};
  x[kColumns - 1] = {5, 1};
  for (int rows = 1; rows <= kRows; ++rows) {
    cublasCgemv(blas, N, rows, kColumns, &alpha, (cuComplex*)a, kRows, x, 1, &beta, (cuComplex*)c,
                1);
  }
  std::printf("%g\n", first(c));
  cudaHostUnregister(page);
}

int mistake(const std::string& name) {
  if (name == "leadingDimension") return multiply(&one, &zero, n + 1);
  if (name == "captured") launch(captured([] { multiply(&one, &zero, 2 * n); }), nullptr);
  if (name == "small") return multiply(&one, &zero, n - 1);
  if (name == "undefined") return multiply(&one, &one);
  if (name == "increment") return cublasSscal(blas, n * n, &one, a, 2);  // increment
  if (name == "misaligned")
    return cublasSscal(blas, n, &one, (float*)((char*)a + 2), 1);  // misaligned
  if (name == "hostScalar") {
    cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
    return multiply();
  }
  if (name == "deviceScalar") return multiply(a);
  if (name == "hostPointers") {
    const auto gemm = cublasSgemmBatched;
    return gemm(blas, N, N, n, n, n, &one, &a, n, &b, n, &zero, &c, n, 1);  // hostPointers
  }
  if (name == "batch") {
    const auto gemm = cublasSgemmStridedBatched;
    return gemm(blas, N, N, n, n, n, &one, a, n, 0, b, n, 0, &zero, c, n, n, 2);  // batch
  }
  if (name == "freed") {
    cudaFree(b);
    const int status = multiply();
    b = nullptr;
    return status;
  }
  if (name == "race") {
    cublasSetStream(blas, nullptr);
    return multiply();
  }
  if (name == "vastCopy") return cublasSetMatrix(1 << 30, 1 << 30, 16, &one, 1 << 30, a, 1 << 30);
  if (name == "unsupported") return cublasSetLoggerCallback(nullptr);
  return 0;
}

int main(int, char** arguments) {
  const std::string name = arguments[1];
  cublasCreate(&blas);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cublasSetStream(blas, stream);
  for (float** array : {&a, &b, &c}) cudaMalloc(array, n * n * sizeof(float));
  if (name == "race")
    cudaMemset(a, 0, n * n * sizeof(float)), cudaMemset(b, 0, n * n * sizeof(float));
  cudaDeviceSynchronize();
  fill<<<1, 32, 0, stream>>>(a, n * n, 2);
  if (name != "race") fill<<<1, 32, 0, stream>>>(b, n * n, 3);

  if (name == "asynchronous") {
    asynchronous();
  } else if (name == "graph") {
    graph();
  } else if (name == "betweenKernels") {
    betweenKernels();
  } else if (name == "triangle") {
    triangle();
  } else if (name == "blocks") {
    blocks();
  } else if (name == "onHost") {
    onHost();
  } else if (name == "lastPage") {
    lastPage();
  } else if (name == "rowFactors") {
    rowFactors();
  } else if (name == "amaxOfBatch") {
    amaxOfBatch();
  } else if (name == "threads") {
    threads();
  } else {
    const int status = mistake(name);
    std::printf("%d %s\n", status, cudaGetErrorName(cudaDeviceSynchronize()));
  }
  cublasDestroy(blas);
  cudaStreamDestroy(stream);
  for (float* array : {a, b, c}) cudaFree(array);
}
