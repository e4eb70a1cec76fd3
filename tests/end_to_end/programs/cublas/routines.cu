// nvcc: -lcublas
// Every routine in S, D, C and Z, with all its options, in both widths and both pointer modes.
// The numbers are small and whole, so the results do not depend on the order of the arithmetic.
#include <cublas_v2.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

cublasHandle_t blas;
bool wide;  // The _64 forms are called, with their scalars on the device.
unsigned seed;
// For each routine and type, a digest of all that it has returned and written.
std::map<std::string, std::array<unsigned, 4>> digests;

template <class T>
constexpr bool kIsComplex = std::is_class_v<T>;
template <class T>
constexpr int kType = 2 * kIsComplex<T> + (sizeof(T) == (kIsComplex<T> ? 16 : 8));
template <class T>
using Real = std::conditional_t<kType<T> % 2, double, float>;

template <int kIndex, class S, class D, class C, class Z>
auto pick(S s, D d, C c, Z z) {
  if constexpr (kIndex == 0) return s;
  if constexpr (kIndex == 1) return d;
  if constexpr (kIndex == 2) return c;
  if constexpr (kIndex == 3) return z;
}

// All of it is checked, so a write between columns or strides shows.
template <class T>
struct Array {
  static constexpr int kCount = 384;
  using Part = std::conditional_t<kIsComplex<T>, Real<T>, T>;
  static constexpr int kParts = kCount * sizeof(T) / sizeof(Part);

  Array() {
    for (Part& part : host) part = Part(int((seed = seed * 1664525 + 1013904223) >> 8) % 5 - 2);
    cudaMalloc(&device, sizeof host);
    upload();
  }
  Array(const Array&) = delete;
  ~Array() { cudaFree(device); }
  operator T*() const { return device; }

  void upload() { cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice); }
  // Makes it safe to divide by these elements.
  void setEvery(int first, int step, double value) {
    for (int i = first; i < kCount; i += step) set(i, value);
    upload();
  }
  void set(int index, double value) {
    host[index * kParts / kCount] = value;
    if (kIsComplex<T>) host[2 * index + 1] = 0;
  }
  void fold(unsigned& digest) const {
    Part now[kParts];
    cudaMemcpy(now, device, sizeof now, cudaMemcpyDeviceToHost);
    for (Part part : now) digest = (digest ^ std::llround(part * 8.0 + 0.1237)) * 16777619;
  }

  Part host[kParts];
  T* device;
};

template <class T>
struct Scalar : Array<T> {
  explicit Scalar(double value) {
    this->host[0] = value;
    this->host[1] = 1;
    this->upload();
  }
  operator T*() { return wide ? this->device : reinterpret_cast<T*>(this->host); }
  // For one that is a result.
  Scalar& settled() {
    if (!wide) this->upload();
    return *this;
  }
};

// A batch, in an order of its own.
template <class T>
struct Pointers {
  Pointers(T* base, int stride) {
    T* const host[] = {base + 2 * stride, base, base + stride};
    cudaMalloc(&device, sizeof host);
    cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
  }
  ~Pointers() { cudaFree(device); }
  operator T**() const { return device; }
  T** device;
};

template <class T, class Result>
void note(const char* name, int status, const Array<Result>& result) {
  if (status != 0) std::printf("%s fails with %d\n", name, status);
  result.fold(digests[name][kType<T>]);
}

#define NARROW(s, d, c, z, ...) \
  pick<kType<T>>(cublas##s, cublas##d, cublas##c, cublas##z)(blas, __VA_ARGS__)
#define WIDE(s, d, c, z, ...) NARROW(s##_64, d##_64, c##_64, z##_64, __VA_ARGS__)
#define EITHER(...) (wide ? WIDE(__VA_ARGS__) : NARROW(__VA_ARGS__))
// The result starts from its first contents, and is noted afterwards.
#define RUN(name, result, call)            \
  do {                                     \
    result.upload();                       \
    const int status = call;               \
    note<T>(name, status, settle(result)); \
  } while (false)
#define BLAS(name, result, ...) \
  RUN(#name, result, EITHER(S##name, D##name, C##name, Z##name, __VA_ARGS__))
#define SPLIT(real, complex, result, ...) \
  RUN(#complex, result, EITHER(S##real, D##real, C##complex, Z##complex, __VA_ARGS__))
#define BATCHED(name, result, ...) \
  RUN(#name, result, NARROW(S##name, D##name, C##name, Z##name, __VA_ARGS__))

template <class T>
Array<T>& settle(Array<T>& array) {
  return array;
}
template <class T>
Array<T>& settle(Scalar<T>& scalar) {
  return scalar.settled();
}

constexpr cublasOperation_t kOps[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
constexpr cublasFillMode_t kParts[] = {CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER};
constexpr cublasDiagType_t kDiagonals[] = {CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT};
constexpr cublasSideMode_t kSides[] = {CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT};
constexpr int m = 6, n = 5, k = 3, lda = 8, ldb = 7, ldc = 9, stride = 80, batch = 3;

template <class T>
void level1() {
  Array<T> x, y;
  Scalar<T> alpha(2), sum(0);
  Scalar<Real<T>> real(3), norm(0);
  constexpr int count = 37;
  for (int incx : {1, 3}) {
    BLAS(scal, x, count, alpha, x, incx);
    RUN("sscal", x, EITHER(Sscal, Dscal, Csscal, Zdscal, count, real, x, incx));
    RUN("asum", norm, EITHER(Sasum, Dasum, Scasum, Dzasum, count, x, incx, norm));
    RUN("nrm2", norm, EITHER(Snrm2, Dnrm2, Scnrm2, Dznrm2, count, x, incx, norm));
    cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST);
    int at[2] = {};
    std::int64_t wideAt[2] = {};
    NARROW(Isamax, Idamax, Icamax, Izamax, count, x, incx, at);
    NARROW(Isamin, Idamin, Icamin, Izamin, count, x, incx, at + 1);
    WIDE(Isamax, Idamax, Icamax, Izamax, count, x, incx, wideAt);
    WIDE(Isamin, Idamin, Icamin, Izamin, count, x, incx, wideAt + 1);
    unsigned& extremes = digests["iamax, iamin"][kType<T>];
    extremes = extremes << 16 | (wide ? wideAt[0] << 8 | wideAt[1] : at[0] << 8 | at[1]);
    cublasSetPointerMode(blas, wide ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);
  }
  for (auto [incx, incy] : {std::pair(1, 1), {3, -2}, {-1, 2}}) {
    BLAS(axpy, y, count, alpha, x, incx, y, incy);
    BLAS(copy, y, count, x, incx, y, incy);
    BLAS(swap, y, count, x, incx, y, incy);
    SPLIT(dot, dotu, sum, count, x, incx, y, incy, sum);
    SPLIT(dot, dotc, sum, count, x, incx, y, incy, sum);
    BLAS(rot, y, count, x, incx, y, incy, real, alpha);
    RUN("srot", y, EITHER(Srot, Drot, Csrot, Zdrot, count, x, incx, y, incy, real, real));
    note<T>("srot", 0, x);
    if constexpr (!kIsComplex<T>) {
      for (int flag : {-2, -1, 0, 1}) {
        Scalar<T> param(flag);
        RUN("rotm", y, EITHER(Srotm, Drotm, Srotm, Drotm, count, x, incx, y, incy, param));
        note<T>("rotm", 0, x);
        x.upload();
      }
    }
    x.upload();
  }
  for (auto [first, second] : {std::pair(3, 4), {-4, 3}, {0, -2}}) {
    Scalar<T> a(first), b(second), s(0);
    RUN("rotg", s, NARROW(Srotg, Drotg, Crotg, Zrotg, a, b, norm, s));
    for (Scalar<T>* result : {&a, &b}) note<T>("rotg", 0, result->settled());
    note<T>("rotg", 0, norm.settled());
  }
  if constexpr (!kIsComplex<T>) {
    for (int first : {1, 9}) {
      Scalar<T> d1(2), d2(3), x1(first), y1(4), param(0);
      RUN("rotmg", param, NARROW(Srotmg, Drotmg, Srotmg, Drotmg, d1, d2, x1, y1, param));
      for (Scalar<T>* result : {&d1, &d2, &x1}) note<T>("rotmg", 0, result->settled());
    }
  }
}

template <class T>
void level2(int incx, int incy) {
  Array<T> a, x, y, full, packed, banded;
  Scalar<T> alpha(2), beta(-3);
  Scalar<Real<T>> real(3);
  const Pointers<T> as(a, stride), xs(x, stride), ys(y, stride);
  for (auto op : kOps) {
    BLAS(gemv, y, op, m, n, alpha, a, lda, x, incx, beta, y, incy);
    BLAS(gbmv, y, op, m, n, 2, 1, alpha, a, lda, x, incx, beta, y, incy);
    BLAS(gemvBatched, y, op, m, n, alpha, as, lda, xs, incx, beta, ys, incy, batch);
    BLAS(gemvStridedBatched, y, op, m, n, alpha, a, lda, stride, x, incx, 0, beta, y, incy, stride,
         batch);
  }
  for (auto part : kParts) {
    BLAS(symv, y, part, n, alpha, a, lda, x, incx, beta, y, incy);
    SPLIT(symv, hemv, y, part, n, alpha, a, lda, x, incx, beta, y, incy);
    SPLIT(sbmv, hbmv, y, part, n, 2, alpha, a, lda, x, incx, beta, y, incy);
    SPLIT(spmv, hpmv, y, part, n, alpha, a, x, incx, beta, y, incy);
  }
  y.upload();
  SPLIT(ger, geru, a, m, n, alpha, x, incx, y, incy, a, lda);
  SPLIT(ger, gerc, a, m, n, alpha, x, incx, y, incy, a, lda);
  for (auto part : kParts) {
    BLAS(syr, a, part, n, alpha, x, incx, a, lda);
    BLAS(syr2, a, part, n, alpha, x, incx, y, incy, a, lda);
    SPLIT(syr, her, a, part, n, real, x, incx, a, lda);
    SPLIT(syr2, her2, a, part, n, alpha, x, incx, y, incy, a, lda);
    SPLIT(spr, hpr, a, part, n, real, x, incx, a);
    SPLIT(spr2, hpr2, a, part, n, alpha, x, incx, y, incy, a);

    const bool isLower = part == CUBLAS_FILL_MODE_LOWER;
    for (int j = 0; j < n; ++j) packed.set(isLower ? j * (2 * n - j + 1) / 2 : j * (j + 3) / 2, -1);
    packed.upload();
    full.setEvery(0, lda + 1, -1);
    banded.setEvery(isLower ? 0 : 2, lda, -1);
    for (auto op : kOps) {
      for (auto diagonal : kDiagonals) {
        BLAS(trmv, x, part, op, diagonal, n, full, lda, x, incx);
        BLAS(trsv, x, part, op, diagonal, n, full, lda, x, incx);
        BLAS(tbmv, x, part, op, diagonal, n, 2, banded, lda, x, incx);
        BLAS(tbsv, x, part, op, diagonal, n, 2, banded, lda, x, incx);
        BLAS(tpmv, x, part, op, diagonal, n, packed, x, incx);
        BLAS(tpsv, x, part, op, diagonal, n, packed, x, incx);
      }
    }
    x.upload();
    BATCHED(tpttr, a, part, n, packed, a, lda);
    BATCHED(trttp, a, part, n, full, lda, a);
  }
  for (auto side : kSides) BLAS(dgmm, a, side, m, n, full, lda, x, incx, a, ldc);
}

template <class T>
void level3() {
  Array<T> a, b, c;
  Scalar<T> alpha(2), beta(-3);
  Scalar<Real<T>> realAlpha(3), realBeta(-2);
  const Pointers<T> as(a, 9 * (lda + 1)), bs(b, stride), cs(c, stride);
  for (auto opA : kOps) {
    for (auto opB : kOps) {
      BLAS(gemm, c, opA, opB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
      SPLIT(gemm, gemm3m, c, opA, opB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
      BLAS(gemmBatched, c, opA, opB, m, n, k, alpha, as, lda, bs, ldb, beta, cs, ldc, batch);
      BLAS(gemmStridedBatched, c, opA, opB, m, n, k, alpha, a, lda, 0, b, ldb, 7, beta, c, ldc,
           stride, batch);
      BLAS(geam, c, opA, opB, m, n, alpha, a, lda, beta, b, ldb, c, ldc);
    }
  }
  for (auto part : kParts) {
    for (auto side : kSides) {
      BLAS(symm, c, side, part, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
      SPLIT(symm, hemm, c, side, part, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
    }
    for (bool transposes : {false, true}) {
      const auto op = kOps[transposes], adjoint = kOps[2 * transposes];
      BLAS(syrk, c, part, op, n, k, alpha, a, lda, beta, c, ldc);
      BLAS(syr2k, c, part, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
      BLAS(syrkx, c, part, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
      SPLIT(syrk, herk, c, part, adjoint, n, k, realAlpha, a, lda, realBeta, c, ldc);
      SPLIT(syr2k, her2k, c, part, adjoint, n, k, alpha, a, lda, b, ldb, realBeta, c, ldc);
      SPLIT(syrkx, herkx, c, part, adjoint, n, k, alpha, a, lda, b, ldb, realBeta, c, ldc);
    }
  }
  a.setEvery(0, lda + 1, -1);
  for (auto part : kParts) {
    for (auto side : kSides) {
      for (auto op : kOps) {
        for (auto diagonal : kDiagonals) {
          BLAS(trmm, c, side, part, op, diagonal, m, n, alpha, a, lda, b, ldb, c, ldc);
          BLAS(trmm, c, side, part, op, diagonal, m, n, alpha, a, lda, c, ldc, c, ldc);
          BLAS(trsm, c, side, part, op, diagonal, m, n, alpha, a, lda, c, ldc);
          BLAS(trsmBatched, c, side, part, op, diagonal, m, n, alpha, as, lda, cs, ldc, batch);
        }
      }
    }
  }
}

// Each column has one large element, off the diagonal, so there is one right choice of pivots.
template <class T>
void solvers() {
  Array<T> a, b, taus;
  Array<int> pivots, infos;
  for (int item = 0; item < batch; ++item) {
    for (int j = 0; j < n; ++j) a.set(item * stride + j * lda + (2 * j + item + 1) % n, 13 + j);
  }
  for (auto& part : b.host) part *= 50;
  const Pointers<T> as(a, stride), bs(b, stride), ts(taus, stride);
  int info = 7;
  a.upload();
  BATCHED(matinvBatched, b, n, as, lda, bs, ldb, infos, batch);
  BATCHED(getrfBatched, a, n, as, lda, pivots, infos, batch);
  note<T>("getrfBatched", 0, pivots);
  note<T>("getrfBatched", 0, infos);
  for (auto op : kOps) BATCHED(getrsBatched, b, op, n, k, as, lda, pivots, bs, ldb, &info, batch);
  BATCHED(getriBatched, b, n, as, lda, pivots, bs, ldb, infos, batch);
  BATCHED(geqrfBatched, a, m, n, as, lda, ts, &info, batch);
  note<T>("geqrfBatched", info, taus);
  a.upload();
  BATCHED(gelsBatched, b, CUBLAS_OP_N, n, n, k, as, lda, bs, ldb, &info, infos, batch);
  a.upload();
  BATCHED(gelsBatched, b, CUBLAS_OP_N, m, n, k, as, lda, bs, ldb, &info, infos, batch);
  for (int item = 0; item < batch; ++item) {
    for (int j = 0; j < n; ++j) a.set(item * stride + j * (lda + 1), 41);
  }
  BATCHED(getrfBatched, a, n, as, lda, nullptr, infos, batch);
}

template <class T>
void all() {
  seed = 1;
  level1<T>();
  level2<T>(1, 1);
  level2<T>(2, 3);
  level2<T>(-3, -1);
  level3<T>();
  solvers<T>();
}

auto digestsWith(bool isWide) {
  wide = isWide;
  cublasSetPointerMode(blas, wide ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);
  digests.clear();
  all<float>();
  all<double>();
  all<cuComplex>();
  all<cuDoubleComplex>();
  return digests;
}

int main() {
  cublasCreate(&blas);
  const auto first = digestsWith(false), second = digestsWith(true);
  for (const auto& [name, of] : first) {
    std::printf("%-20s %08x %08x %08x %08x%s\n", name.c_str(), of[0], of[1], of[2], of[3],
                of == second.at(name) ? "" : ", but not in the other form");
  }
  cublasDestroy(blas);
  return cudaDeviceSynchronize();
}
