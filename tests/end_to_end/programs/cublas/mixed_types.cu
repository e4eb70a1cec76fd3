// nvcc: -lcublas -lcublasLt
// Deliberate error: combinations that are refused.
// Which types the Ex forms and cuBLASLt take, and what they compute: epilogues, orders and scales.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

struct Type {
  const char* name;
  cudaDataType code;
  int partBytes, parts;
  void (*store)(void*, double);
  double (*load)(const void*);
};

template <class T>
Type typeOf(const char* name, cudaDataType code, int parts = 1) {
  return {name,
          code,
          sizeof(T),
          parts,
          [](void* to, double value) { *static_cast<T*>(to) = T(float(value)); },
          [](const void* from) { return double(float(*static_cast<const T*>(from))); }};
}

const Type f16 = typeOf<__half>("f16", CUDA_R_16F),
           bf16 = typeOf<__nv_bfloat16>("bf16", CUDA_R_16BF),
           f32 = typeOf<float>("f32", CUDA_R_32F), f64 = typeOf<double>("f64", CUDA_R_64F),
           i8 = typeOf<signed char>("i8", CUDA_R_8I), i32 = typeOf<int>("i32", CUDA_R_32I),
           c8 = typeOf<signed char>("c8", CUDA_C_8I, 2), c32 = typeOf<float>("c32", CUDA_C_32F, 2),
           c64 = typeOf<double>("c64", CUDA_C_64F, 2),
           e4m3 = typeOf<__nv_fp8_e4m3>("e4m3", CUDA_R_8F_E4M3),
           e5m2 = typeOf<__nv_fp8_e5m2>("e5m2", CUDA_R_8F_E5M2);

// Small whole numbers, so that every precision is exact.
struct Array {
  static constexpr int kCount = 8192;

  Array(const Type& of, unsigned seed, int count = kCount) : type(of), host(bytes(count)) {
    for (std::size_t at = 0; at < host.size(); at += type.partBytes) {
      type.store(&host[at], int((seed = seed * 1664525 + 1013904223) >> 8) % 3 - 1);
    }
    cudaMalloc(&device, host.size());
    upload();
  }
  Array(const Array&) = delete;
  ~Array() { cudaFree(device); }

  std::size_t bytes(int count) const { return count * type.parts * type.partBytes; }
  void upload() { cudaMemcpy(device, host.data(), host.size(), cudaMemcpyHostToDevice); }
  Array& setFirst(double value) {
    type.store(host.data(), value);
    upload();
    return *this;
  }
  unsigned digest() {
    cudaMemcpy(host.data(), device, host.size(), cudaMemcpyDeviceToHost);
    unsigned digest = 0;
    for (std::size_t at = 0; at < host.size(); at += type.partBytes) {
      digest = (digest ^ std::llround(type.load(&host[at]) * 4 + 0.1237)) * 16777619;
    }
    return digest;
  }

  Type type;
  std::vector<char> host;
  void* device;
};

void show(const std::string& what, int status, std::initializer_list<Array*> results) {
  std::printf("%s:", what.c_str());
  if (status != 0) std::printf(" status %d", status);
  for (Array* result : results) {
    if (status == 0) std::printf(" %08x", result->digest());
  }
  std::printf("\n");
}

struct Compute {
  const char* name;
  cublasComputeType_t code;
  Type real, complex;
};
const Compute k16{"16F", CUBLAS_COMPUTE_16F, f16, f16}, k32{"32F", CUBLAS_COMPUTE_32F, f32, c32},
    kTf32{"TF32", CUBLAS_COMPUTE_32F_FAST_TF32, f32, c32},
    kFast16{"FAST_16F", CUBLAS_COMPUTE_32F_FAST_16F, f32, c32},
    k64{"64F", CUBLAS_COMPUTE_64F, f64, c64}, kWhole{"32I", CUBLAS_COMPUTE_32I, i32, i32};

constexpr int m = 32, n = 16, k = 48, ld = 64, stride = 4096;
cublasHandle_t blas;
cublasLtHandle_t light;

void vectors() {
  for (const Type& type : {f16, bf16, f32, f64, c32, c64, i8}) {
    const Type& work = type.partBytes < 4 ? f32 : type;
    const Type& real = type.parts == 1 ? type : type.partBytes == 4 ? f32 : f64;
    const cudaDataType t = type.code, w = work.code;
    const cudaDataType realWork = type.partBytes == 8 ? CUDA_R_64F : CUDA_R_32F;
    Array x(type, 1, 99), y(type, 2, 99), alpha(work, 3, 1), result(type, 4, 1), norm(real, 5, 1),
        index(i32, 6, 1), c(type, 7, 1), s(type, 8, 1), param(type, 9, 5);
    void *const X = x.device, *const Y = y.device, *const A = alpha.setFirst(2).device;
    int* const at = static_cast<int*>(index.device);
    c.setFirst(2), s.setFirst(1), param.setFirst(-1);
    const auto of = [&](const char* name) { return std::string(name) + " " + type.name; };
    cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
    show(of("axpy"), cublasAxpyEx(blas, 30, A, w, X, t, 2, Y, t, 3, w), {&y});
    show(of("dot"), cublasDotEx(blas, 30, X, t, 2, Y, t, 1, result.device, t, w), {&result});
    show(of("dotc"), cublasDotcEx(blas, 30, X, t, 2, Y, t, 1, result.device, t, w), {&result});
    show(of("scal"), cublasScalEx(blas, 30, A, w, X, t, 3, w), {&x});
    show(of("nrm2"), cublasNrm2Ex(blas, 30, X, t, 2, norm.device, real.code, realWork), {&norm});
    show(of("asum"), cublasAsumEx(blas, 30, X, t, 2, norm.device, real.code, realWork), {&norm});
    show(of("iamax"), cublasIamaxEx(blas, 30, Y, t, 1, at), {&index});
    show(of("iamin"), cublasIaminEx(blas, 30, Y, t, 1, at), {&index});
    show(of("swap"), cublasSwapEx(blas, 30, X, t, 2, Y, t, 1), {&x, &y});
    show(of("copy"), cublasCopyEx(blas, 9, X, t, 2, Y, t, 1), {&y});
    show(of("rot"), cublasRotEx(blas, 30, X, t, 2, Y, t, 1, c.device, s.device, t, w), {&x, &y});
    show(of("rotm"), cublasRotmEx(blas, 30, X, t, 2, Y, t, 1, param.device, t, w), {&x, &y});
    cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST);
  }
}

void products() {
  for (const Compute& compute : {k16, k32, kTf32, kFast16, k64, kWhole}) {
    for (const Type& in : {f16, bf16, f32, f64, i8, c8, c32, c64}) {
      for (const Type& out : {f16, bf16, f32, f64, i8, i32, c32, c64}) {
        const Type& scale = out.parts == 1 ? compute.real : compute.complex;
        Array a(in, 1), b(in, 2), c(out, 3), alpha(scale, 4, 2), beta(scale, 5, 2);
        const int status = cublasGemmStridedBatchedEx(
            blas, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, alpha.setFirst(2).host.data(), a.device,
            in.code, ld, stride, b.device, in.code, ld, 0, beta.setFirst(-1).host.data(), c.device,
            out.code, ld, stride, 2, compute.code, CUBLAS_GEMM_DEFAULT);
        const std::string what = std::string(compute.name) + " " + in.name + " to " + out.name;
        if (status != CUBLAS_STATUS_NOT_SUPPORTED) show("gemm " + what, status, {&c});
      }
    }
  }
}

void namedForms() {
  Array a(f16, 1), x(f16, 2), halves(f16, 3), floats(f32, 4);
  const float alpha = 2, beta = -1;
  const __half halfAlpha = alpha, halfBeta = beta;
  const auto *A = static_cast<__half*>(a.device), *X = static_cast<__half*>(x.device);
  auto* const H = static_cast<__half*>(halves.device);
  auto* const F = static_cast<float*>(floats.device);
  constexpr auto N = CUBLAS_OP_N, T = CUBLAS_OP_T;
  show("Hgemm", cublasHgemm(blas, N, T, m, n, k, &halfAlpha, A, ld, X, ld, &halfBeta, H, ld),
       {&halves});
  show("SgemmEx",
       cublasSgemmEx(blas, N, T, m, n, k, &alpha, A, f16.code, ld, X, f16.code, ld, &beta, F,
                     f32.code, ld),
       {&floats});
  show("HSHgemv",
       cublasHSHgemvStridedBatched(blas, T, m, n, &alpha, A, ld, stride, X, 1, ld, &beta, H, 2, ld,
                                   2),
       {&halves});
  show("HSSgemv",
       cublasHSSgemvStridedBatched(blas, N, m, n, &alpha, A, ld, stride, X, 1, ld, &beta, F, 1, ld,
                                   2),
       {&floats});

  Array left(f32, 7), pointers(f64, 0, 9);
  float* const L = static_cast<float*>(left.device);
  float* const places[] = {L, L + 4, L + 8, L + 16, L + 32, L + 64, F, F + 1024, F + 2048};
  cudaMemcpy(pointers.device, places, sizeof places, cudaMemcpyHostToDevice);
  float** const P = static_cast<float**>(pointers.device);
  const cublasOperation_t ops[] = {N, T};
  const int ms[] = {4, 8}, ns[] = {3, 5}, ks[] = {7, 2}, lds[] = {8, 12}, sizes[] = {1, 2};
  const float factors[] = {2, -3};
  show("grouped",
       cublasSgemmGroupedBatched(blas, ops, ops, ms, ns, ks, factors, P, lds, P + 3, lds, factors,
                                 P + 6, lds, 2, sizes),
       {&floats});
}

// The arguments of cublasLtMatmul, for a test to change.
struct Matmul {
  Matmul(const Compute& compute, const Type& scale, const Type& inA, const Type& inB,
         const Type& inC, const Type& out)
      : a(inA, 1), b(inB, 2), c(inC, 3), d(out, 4), alpha(scale, 5, m), beta(scale, 6, m) {
    cublasLtMatmulDescCreate(&description, compute.code, scale.code);
    set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
    cublasLtMatrixLayoutInit(&layouts[0], inA.code, k, m, ld);
    cublasLtMatrixLayoutInit(&layouts[1], inB.code, k, n, ld);
    cublasLtMatrixLayoutInit(&layouts[2], inC.code, m, n, ld);
    cublasLtMatrixLayoutInit(&layouts[3], out.code, m, n, ld);
    alphaAt = alpha.setFirst(2).host.data();
    betaAt = beta.setFirst(-1).host.data();
  }
  explicit Matmul(const Type& type) : Matmul(k32, f32, type, type, type, type) {}
  ~Matmul() { cublasLtMatmulDescDestroy(description); }

  template <class T>
  void set(cublasLtMatmulDescAttributes_t which, T value) {
    const int status = cublasLtMatmulDescSetAttribute(description, which, &value, sizeof value);
    if (status != 0) std::printf("attribute %d: status %d\n", which, status);
  }
  template <class T>
  void set(int matrix, cublasLtMatrixLayoutAttribute_t which, T value) {
    cublasLtMatrixLayoutSetAttribute(&layouts[matrix], which, &value, sizeof value);
  }
  int run() {
    Array workspace(i32, 0, 1 << 18);
    const std::uint64_t room = workspace.host.size();
    cublasLtMatmulPreferenceOpaque_t preference;
    cublasLtMatmulPreferenceInit(&preference);
    cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                         &room, sizeof room);
    cublasLtMatmulHeuristicResult_t best{};
    int found = 0;
    const int status =
        cublasLtMatmulAlgoGetHeuristic(light, description, &layouts[0], &layouts[1], &layouts[2],
                                       &layouts[3], &preference, 1, &best, &found);
    if (status != 0 || found == 0) return status != 0 ? status : -1;
    return cublasLtMatmul(light, description, alphaAt, a.device, &layouts[0], b.device, &layouts[1],
                          betaAt, c.device, &layouts[2], d.device, &layouts[3], &best.algo,
                          workspace.device, room, nullptr);
  }

  Array a, b, c, d, alpha, beta;
  const void *alphaAt, *betaAt;
  cublasLtMatmulDesc_t description;
  cublasLtMatrixLayoutOpaque_t layouts[4];
};

void lightTypes() {
  const auto attempt = [](const Compute& compute, const Type& scale, const Type& a, const Type& b,
                          const Type& c, const Type& d) {
    Matmul p(compute, scale, a, b, c, d);
    std::string what = std::string("matmul ") + compute.name;
    for (const Type* type : {&scale, &a, &b, &c, &d}) what += std::string(" ") + type->name;
    show(what, p.run(), {&p.d});
  };
  attempt(k16, f16, f16, f16, f16, f16);
  attempt(k64, f64, f64, f64, f64, f64);
  attempt(k64, c64, c64, c64, c64, c64);
  attempt(k32, c32, c32, c32, c32, c32);
  attempt(kTf32, f32, f32, f32, f32, f32);
  attempt(kWhole, i32, i8, i8, i32, i32);
  attempt(kWhole, f32, i8, i8, i32, i32);
  attempt(kWhole, f32, i8, i8, i8, i8);
  attempt(k32, f64, f32, f32, f32, f32);
  attempt(k32, f32, f16, bf16, f32, f32);
  attempt(k32, f32, f16, f16, f16, f32);
  for (const Type& in : {f16, bf16, f32, i8}) attempt(k32, f32, in, in, f32, f32);
  for (const Type& out : {f16, bf16, f32}) attempt(k32, f32, e4m3, e5m2, out, out);
  for (const Type& out : {e4m3, e5m2}) {
    attempt(k32, f32, e4m3, e4m3, bf16, out);
    attempt(k32, f32, e5m2, e4m3, f16, out);
  }
  attempt(k32, f32, e5m2, e5m2, f32, f32);
}

// The bias and the auxiliary matrix are always given, which some epilogues do not allow.
void epilogues(const Type& type) {
#define NAMED(name) std::pair(#name, CUBLASLT_EPILOGUE_##name)
  for (auto [name, epilogue] :
       {NAMED(DEFAULT), NAMED(RELU), NAMED(BIAS), NAMED(RELU_BIAS), NAMED(RELU_AUX),
        NAMED(RELU_AUX_BIAS), NAMED(DRELU), NAMED(DRELU_BGRAD), NAMED(GELU), NAMED(GELU_BIAS),
        NAMED(GELU_AUX), NAMED(GELU_AUX_BIAS), NAMED(DGELU), NAMED(BGRADA), NAMED(BGRADB)}) {
    Matmul p(type);
    const bool hasMask = std::strstr(name, "RELU") != nullptr;
    Array bias(type, 7, m), aux(hasMask ? i8 : type, 8);
    if (std::strncmp(name, "BGRAD", 5) == 0) {
      p.set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N);
      p.set(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T);
      cublasLtMatrixLayoutInit(&p.layouts[0], type.code, m, k, ld);
      cublasLtMatrixLayoutInit(&p.layouts[1], type.code, n, k, ld);
    }
    p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    p.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.device);
    p.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux.device);
    p.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, std::int64_t{128});
    show(std::string(name) + " " + type.name, p.run(), {&p.d, &bias, &aux});
  }
}

void options() {
  for (int byRows = 0; byRows < 8; ++byRows) {
    Matmul p(f32);
    for (int matrix = 0; matrix < 4; ++matrix) {
      p.set(matrix, CUBLASLT_MATRIX_LAYOUT_ORDER, byRows >> std::min(matrix, 2) & 1);
    }
    show("by rows " + std::to_string(byRows), p.run(), {&p.d});
  }
  {
    Matmul p(f16);
    p.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
    p.alphaAt = p.alpha.device;
    p.betaAt = p.beta.device;
    show("pointer mode 1", p.run(), {&p.d});
  }
  for (int batchOfB : {2, 1}) {
    Matmul p(f16);
    Array bias(f16, 7);
    for (int matrix = 0; matrix < 4; ++matrix) {
      p.set(matrix, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, matrix == 1 ? batchOfB : 2);
      p.set(matrix, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, std::int64_t{stride});
    }
    p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    p.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.device);
    p.set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, std::int64_t{ld});
    show("batch with B of " + std::to_string(batchOfB), p.run(), {&p.d});
  }
  for (auto epilogue : {CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU}) {
    Matmul p(f32);
    Array bias(f32, 7);
    for (int matrix = 0; matrix < 4; ++matrix) p.set(matrix, CUBLASLT_MATRIX_LAYOUT_ORDER, 1);
    p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    p.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.device);
    show("by rows with epilogue " + std::to_string(epilogue), p.run(), {&p.d});
  }
  for (const Type& out : {bf16, e4m3}) {
    Matmul p(k32, f32, e4m3, e4m3, bf16, out);
    Array two(f32, 0, 1), half(f32, 0, 1), amax(f32, 0, 1);
    p.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, two.setFirst(2).device);
    p.set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, two.device);
    if (out.code == e4m3.code) {
      p.set(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, half.setFirst(0.5).device);
      p.set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, amax.device);
    }
    show(std::string("scaled to ") + out.name, p.run(), {&p.d, &amax});
  }
}

void agreement() {
  {
    Matmul p(f32);
    const float zero = 0;
    show("null C layout",
         cublasLtMatmul(light, p.description, p.alphaAt, p.a.device, &p.layouts[0], p.b.device,
                        &p.layouts[1], &zero, nullptr, nullptr, p.d.device, &p.layouts[3], nullptr,
                        nullptr, 0, nullptr),
         {&p.d});
    p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    show("null bias", p.run(), {});
  }
  for (const Type& type : {f16, bf16, f32}) {
    for (const Type& biasType : {f16, bf16, f32}) {
      Matmul p(type);
      Array bias(biasType, 7);
      p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
      p.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.device);
      p.set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, biasType.code);
      show(std::string("bias type ") + type.name + biasType.name, p.run(), {&p.d});
    }
  }
  {
    Matmul p(f32);
    p.set(3, CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW);
    show("D alone by rows", p.run(), {});
  }
  {
    Matmul p(k32, f32, e4m3, e4m3, bf16, bf16);
    p.set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N);
    cublasLtMatrixLayoutInit(&p.layouts[0], e4m3.code, m, k, ld);
    show("fp8 NN", p.run(), {});
  }
  Matmul p(f32);
  p.set(1, CUBLASLT_MATRIX_LAYOUT_ROWS, std::uint64_t{k - 16});
  show("shapes that differ", p.run(), {});
}

// Prints only what differs from formula(alpha A'B + beta C, the row's bias, the auxiliary element).
void compare(cublasLtEpilogue_t epilogue, double (*formula)(double, double, double)) {
  Matmul p(f32);
  Array bias(f32, 7, m), aux(f32, 8);
  p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
  if (epilogue & CUBLASLT_EPILOGUE_BIAS) p.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.device);
  if (epilogue == CUBLASLT_EPILOGUE_DGELU) {
    p.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux.device);
    p.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, std::int64_t{ld});
  }
  const int status = p.run();
  p.d.digest();
  const auto at = [](Array& array, int i, int j) {
    return f32.load(&array.host[4 * (i + j * ld)]);
  };
  int wrong = 0;
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) {
      double sum = -at(p.c, i, j);
      for (int l = 0; l < k; ++l) sum += 2 * at(p.a, l, i) * at(p.b, l, j);
      wrong += !(std::abs(at(p.d, i, j) - formula(sum, at(bias, i, 0), at(aux, i, j))) < 0.01);
    }
  }
  if (status != 0 || wrong != 0)
    std::printf("epilogue %d: %d, %d wrong\n", epilogue, status, wrong);
}

double gelu(double x) { return x / 2 * (1 + std::tanh(0.7978845608 * (x + 0.044715 * x * x * x))); }

void activations() {
  compare(CUBLASLT_EPILOGUE_RELU, [](double x, double, double) { return std::max(x, 0.0); });
  compare(CUBLASLT_EPILOGUE_RELU_BIAS,
          [](double x, double b, double) { return std::max(x + b, 0.0); });
  compare(CUBLASLT_EPILOGUE_GELU, [](double x, double, double) { return gelu(x); });
  compare(CUBLASLT_EPILOGUE_GELU_BIAS, [](double x, double b, double) { return gelu(x + b); });
  compare(CUBLASLT_EPILOGUE_DGELU, [](double x, double, double input) {
    return x * (gelu(input + 1e-5) - gelu(input - 1e-5)) / 2e-5;
  });
}

void transforms() {
  for (const Type& out : {f32, f16}) {
    for (auto order : {CUBLASLT_ORDER_COL, CUBLASLT_ORDER_ROW}) {
      Matmul p(k32, f32, f32, f32, f32, out);
      cublasLtMatrixLayoutInit(&p.layouts[0], f32.code, n, m, ld);
      p.set(3, CUBLASLT_MATRIX_LAYOUT_ORDER, order);
      cublasLtMatrixTransformDescOpaque_t how;
      cublasLtMatrixTransformDescInit(&how, f32.code);
      const cublasOperation_t op = CUBLAS_OP_T;
      cublasLtMatrixTransformDescSetAttribute(&how, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, &op, 4);
      show(std::string("transform to ") + out.name + " in order " + std::to_string(order),
           cublasLtMatrixTransform(light, &how, p.alphaAt, p.a.device, &p.layouts[0], p.betaAt,
                                   p.c.device, &p.layouts[2], p.d.device, &p.layouts[3], nullptr),
           {&p.d});
    }
  }
}

int main() {
  cublasCreate(&blas);
  cublasLtCreate(&light);
  vectors();
  products();
  namedForms();
  lightTypes();
  epilogues(f32);
  epilogues(f16);
  options();
  agreement();
  activations();
  transforms();
  cublasLtDestroy(light);
  cublasDestroy(blas);
  return cudaDeviceSynchronize();
}
