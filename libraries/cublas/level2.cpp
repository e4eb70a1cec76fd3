// Routines on a matrix and vectors. To OpenBLAS, a real symmetric matrix is a Hermitian one.
#include "libraries/cublas/binding.h"
#include "libraries/cublas/checks.h"
#include "libraries/cublas/open_blas.h"

namespace ocelot::libraries::blas {
namespace {

using Op = cublasOperation_t;
using Fill = cublasFillMode_t;
using Diagonal = cublasDiagType_t;

Matrix triangle(Data a, Fill part, Index n, Index lda, Diagonal diagonal = CUBLAS_DIAG_NON_UNIT) {
  check(part);
  checkSize("n", n);
  return Matrix{"A", a, n, n, lda}.triangle(part, diagonal);
}

Matrix bandTriangle(Data a, Fill part, Index n, Index k, Index lda,
                    Diagonal diagonal = CUBLAS_DIAG_NON_UNIT) {
  check(part);
  checkSize("n", n);
  checkSize("k", k);
  const bool isLower = part == CUBLAS_FILL_MODE_LOWER;
  return band("A", a, n, n, isLower ? k : 0, isLower ? 0 : k, lda).triangle(part, diagonal);
}

Matrix packedTriangle(Data a, Fill part, Index n) {
  check(part);
  checkSize("n", n);
  return vector("AP", a, n * (n + 1) / 2);
}

// A vector by which a matrix is multiplied.
Matrix factor(Matrix x) {
  x.isOverread = isComplex(x.data.type);
  return x;
}

// What the work holds.
struct Terms {
  Type type;
  Number alpha;
  Held a, x, y;
};
using Step = std::function<void(const Terms&)>;

// y = alpha A x + beta y. The step adds the product to y.
void submitProduct(Handle& handle, Data alphaAt, const Matrix& a, const Matrix& x, Data betaAt,
                   const Matrix& y, Step step, Index batch) {
  if (x.columns == 0 || y.columns == 0) return;
  const Scalar alpha = handle.scalar("alpha", alphaAt), beta = handle.scalar("beta", betaAt);
  handle.submit(computedAs(a.data.type), batch, [=, step = std::move(step)](Operands& on) {
    if (const Number scale = on.value(alpha); scale != 0.0) {
      step({on.type(), scale, on.read(a), on.read(factor(x)), on.scaled(y, on.value(beta))});
    } else {
      on.scaled(y, on.value(beta));
    }
  });
}

void multiply(Handle& handle, Data alpha, const Matrix& a, const Matrix& x, Data beta,
              const Matrix& y, Step step) {
  checkAll(a, x, y);
  submitProduct(handle, alpha, a, x, beta, y, std::move(step), 1);
}

// Unlike its relatives, NVIDIA's lets x have an increment of 0, and any empty problem pass.
void gemvBatched(Handle& handle, Op op, Index m, Index n, Data alpha, Data aAt, Index lda, Data x,
                 Index incx, Data beta, Data yAt, Index incy, Index batch) {
  if (m <= 0 || n <= 0) return;
  check(op);
  checkSize("m", m);
  checkSize("n", n);
  checkSize("batchCount", batch);
  const Matrix a{"A", aAt, m, n, lda}, y = vector("y", yAt, op == CUBLAS_OP_N ? m : n, incy);
  checkAll(a, y);
  submitProduct(
      handle, alpha, a, vector("x", x, op == CUBLAS_OP_N ? n : m, incx), beta, y,
      [=](const Terms& t) {
        compute(t.type, OCELOT_SDCZ(gemv), op, m, n, t.alpha, t.a, t.a.ld, t.x, kUnitStep, kOne,
                t.y, kUnitStep);
      },
      batch);
}

void gemv(Handle& handle, Op op, Index m, Index n, Data alpha, Data a, Index lda, Data x,
          Index incx, Data beta, Data y, Index incy) {
  gemvBatched(handle, op, m, n, alpha, a, lda, x, incx, beta, y, incy, 1);
}

void gemvStrided(Handle& handle, Op op, Index m, Index n, Data alpha, Data a, Index lda,
                 Index strideA, Data x, Index incx, Index strideX, Data beta, Data y, Index incy,
                 Index strideY, Index batch) {
  gemvBatched(handle, op, m, n, alpha, a.strided(strideA), lda, x.strided(strideX), incx, beta,
              y.strided(strideY), incy, batch);
}

void gbmv(Handle& handle, Op op, Index m, Index n, Index kl, Index ku, Data alpha, Data a,
          Index lda, Data x, Index incx, Data beta, Data y, Index incy) {
  check(op);
  checkSize("m", m);
  checkSize("n", n);
  checkSize("kl", kl);
  checkSize("ku", ku);
  multiply(handle, alpha, band("A", a, m, n, kl, ku, lda),
           vector("x", x, op == CUBLAS_OP_N ? n : m, incx), beta,
           vector("y", y, op == CUBLAS_OP_N ? m : n, incy), [=](const Terms& t) {
             compute(t.type, OCELOT_SDCZ(gbmv), op, m, n, kl, ku, t.alpha, t.a, t.a.ld, t.x,
                     kUnitStep, kOne, t.y, kUnitStep);
           });
}

// OpenBLAS has no complex symv, and its hemv reads past the end of its operands.
template <bool kHermitian>
void symv(Handle& handle, Fill part, Index n, Data alpha, Data a, Index lda, Data x, Index incx,
          Data beta, Data y, Index incy) {
  multiply(handle, alpha, triangle(a, part, n, lda), vector("x", x, n, incx), beta,
           vector("y", y, n, incy), [=](const Terms& t) {
             if (!isComplex(t.type)) {
               return compute(t.type, ssymv_, dsymv_, ssymv_, dsymv_, part, n, t.alpha, t.a, t.a.ld,
                              t.x, kUnitStep, kOne, t.y, kUnitStep);
             }
             compute(t.type, ssymm_, dsymm_, kHermitian ? chemm_ : csymm_,
                     kHermitian ? zhemm_ : zsymm_, CUBLAS_SIDE_LEFT, part, n, Index{1}, t.alpha,
                     t.a, t.a.ld, t.x, n, kOne, t.y, n);
           });
}

void hbmv(Handle& handle, Fill part, Index n, Index k, Data alpha, Data a, Index lda, Data x,
          Index incx, Data beta, Data y, Index incy) {
  multiply(handle, alpha, bandTriangle(a, part, n, k, lda), vector("x", x, n, incx), beta,
           vector("y", y, n, incy), [=](const Terms& t) {
             compute(t.type, ssbmv_, dsbmv_, chbmv_, zhbmv_, part, n, k, t.alpha, t.a, t.a.ld, t.x,
                     kUnitStep, kOne, t.y, kUnitStep);
           });
}

void hpmv(Handle& handle, Fill part, Index n, Data alpha, Data a, Data x, Index incx, Data beta,
          Data y, Index incy) {
  multiply(handle, alpha, packedTriangle(a, part, n), vector("x", x, n, incx), beta,
           vector("y", y, n, incy), [=](const Terms& t) {
             compute(t.type, sspmv_, dspmv_, chpmv_, zhpmv_, part, n, t.alpha, t.a, t.x, kUnitStep,
                     kOne, t.y, kUnitStep);
           });
}

// The step multiplies x by a triangle, or by its inverse.
void transform(Handle& handle, Op op, Diagonal diagonal, const Matrix& a, const Matrix& x,
               Step step) {
  checkAll(op, diagonal, a, x);
  if (x.columns == 0) return;
  handle.submit(a.data.type, [=, step = std::move(step)](Operands& on) {
    step({.type = on.type(), .a = on.read(a), .x = on.update(factor(x))});
  });
}

template <auto... kForms>
void withTriangle(Handle& handle, Fill part, Op op, Diagonal diagonal, Index n, Data a, Index lda,
                  Data x, Index incx) {
  transform(handle, op, diagonal, triangle(a, part, n, lda, diagonal), vector("x", x, n, incx),
            [=](const Terms& t) {
              compute(t.type, kForms..., part, op, diagonal, n, t.a, t.a.ld, t.x, kUnitStep);
            });
}

template <auto... kForms>
void withBand(Handle& handle, Fill part, Op op, Diagonal diagonal, Index n, Index k, Data a,
              Index lda, Data x, Index incx) {
  transform(handle, op, diagonal, bandTriangle(a, part, n, k, lda, diagonal),
            vector("x", x, n, incx), [=](const Terms& t) {
              compute(t.type, kForms..., part, op, diagonal, n, k, t.a, t.a.ld, t.x, kUnitStep);
            });
}

template <auto... kForms>
void withPacked(Handle& handle, Fill part, Op op, Diagonal diagonal, Index n, Data a, Data x,
                Index incx) {
  transform(handle, op, diagonal, packedTriangle(a, part, n), vector("x", x, n, incx),
            [=](const Terms& t) {
              compute(t.type, kForms..., part, op, diagonal, n, t.a, t.x, kUnitStep);
            });
}

// The step adds an outer product to A. For an update of rank 1, y is x.
void update(Handle& handle, Data alphaAt, const Matrix& x, const Matrix& y, const Matrix& a,
            Step step) {
  checkAll(x, y, a);
  if (x.columns == 0 || y.columns == 0) return;
  handle.submit(a.data.type,
                [=, alpha = handle.scalar("alpha", alphaAt), step = std::move(step)](Operands& on) {
                  const Number scale = on.value(alpha);
                  if (scale != 0.0) step({on.type(), scale, on.update(a), on.read(x), on.read(y)});
                });
}

template <auto... kForms>
void outerProduct(Handle& handle, Index m, Index n, Data alpha, Data x, Index incx, Data y,
                  Index incy, Data a, Index lda) {
  checkSize("m", m);
  checkSize("n", n);
  update(handle, alpha, vector("x", x, m, incx), vector("y", y, n, incy), {"A", a, m, n, lda},
         [=](const Terms& t) {
           compute(t.type, kForms..., m, n, t.alpha, t.x, kUnitStep, t.y, kUnitStep, t.a, t.a.ld);
         });
}

template <bool kHermitian>
void syr(Handle& handle, Fill part, Index n, Data alpha, Data x, Index incx, Data a, Index lda) {
  const Matrix both = vector("x", x, n, incx);
  update(handle, alpha, both, both, triangle(a, part, n, lda), [=](const Terms& t) {
    if constexpr (kHermitian) {
      compute(t.type, ssyr_, dsyr_, cher_, zher_, part, n, t.alpha, t.x, kUnitStep, t.a, t.a.ld);
    } else {
      compute(t.type, OCELOT_SDCZ(syrk), part, CUBLAS_OP_N, n, Index{1}, t.alpha, t.x, n, kOne, t.a,
              t.a.ld);
    }
  });
}

template <bool kHermitian>
void syr2(Handle& handle, Fill part, Index n, Data alpha, Data x, Index incx, Data y, Index incy,
          Data a, Index lda) {
  update(handle, alpha, vector("x", x, n, incx), vector("y", y, n, incy), triangle(a, part, n, lda),
         [=](const Terms& t) {
           if constexpr (kHermitian) {
             compute(t.type, ssyr2_, dsyr2_, cher2_, zher2_, part, n, t.alpha, t.x, kUnitStep, t.y,
                     kUnitStep, t.a, t.a.ld);
           } else {
             compute(t.type, OCELOT_SDCZ(syr2k), part, CUBLAS_OP_N, n, Index{1}, t.alpha, t.x, n,
                     t.y, n, kOne, t.a, t.a.ld);
           }
         });
}

void hpr(Handle& handle, Fill part, Index n, Data alpha, Data x, Index incx, Data a) {
  const Matrix both = vector("x", x, n, incx);
  update(handle, alpha, both, both, packedTriangle(a, part, n), [=](const Terms& t) {
    compute(t.type, sspr_, dspr_, chpr_, zhpr_, part, n, t.alpha, t.x, kUnitStep, t.a);
  });
}

void hpr2(Handle& handle, Fill part, Index n, Data alpha, Data x, Index incx, Data y, Index incy,
          Data a) {
  update(handle, alpha, vector("x", x, n, incx), vector("y", y, n, incy),
         packedTriangle(a, part, n), [=](const Terms& t) {
           compute(t.type, sspr2_, dspr2_, chpr2_, zhpr2_, part, n, t.alpha, t.x, kUnitStep, t.y,
                   kUnitStep, t.a);
         });
}

constexpr auto trmv = withTriangle<OCELOT_SDCZ(trmv)>, trsv = withTriangle<OCELOT_SDCZ(trsv)>;
constexpr auto tbmv = withBand<OCELOT_SDCZ(tbmv)>, tbsv = withBand<OCELOT_SDCZ(tbsv)>;
constexpr auto tpmv = withPacked<OCELOT_SDCZ(tpmv)>, tpsv = withPacked<OCELOT_SDCZ(tpsv)>;
constexpr auto geru = outerProduct<sger_, dger_, cgeru_, zgeru_>,
               gerc = outerProduct<sger_, dger_, cgerc_, zgerc_>;

}  // namespace

OCELOT_BLAS(gemv, 12, Sgemv, Dgemv, Cgemv, Zgemv);
OCELOT_BOTH_WIDTHS(gemvBatched, 13, SgemvBatched, DgemvBatched, CgemvBatched, ZgemvBatched,
                   HSHgemvBatched, HSSgemvBatched, TSTgemvBatched, TSSgemvBatched);
OCELOT_BOTH_WIDTHS(gemvStrided, 16, SgemvStridedBatched, DgemvStridedBatched, CgemvStridedBatched,
                   ZgemvStridedBatched, HSHgemvStridedBatched, HSSgemvStridedBatched,
                   TSTgemvStridedBatched, TSSgemvStridedBatched);
OCELOT_BLAS(gbmv, 14, Sgbmv, Dgbmv, Cgbmv, Zgbmv);
OCELOT_BLAS(symv<true>, 11, Ssymv, Dsymv, Chemv, Zhemv);
OCELOT_V2(symv<false>, 11, Csymv, Zsymv);
OCELOT_BLAS(hbmv, 12, Ssbmv, Dsbmv, Chbmv, Zhbmv);
OCELOT_BLAS(hpmv, 10, Sspmv, Dspmv, Chpmv, Zhpmv);
OCELOT_BLAS(trmv, 9, Strmv, Dtrmv, Ctrmv, Ztrmv);
OCELOT_BLAS(trsv, 9, Strsv, Dtrsv, Ctrsv, Ztrsv);
OCELOT_BLAS(tbmv, 10, Stbmv, Dtbmv, Ctbmv, Ztbmv);
OCELOT_BLAS(tbsv, 10, Stbsv, Dtbsv, Ctbsv, Ztbsv);
OCELOT_BLAS(tpmv, 8, Stpmv, Dtpmv, Ctpmv, Ztpmv);
OCELOT_BLAS(tpsv, 8, Stpsv, Dtpsv, Ctpsv, Ztpsv);
OCELOT_BLAS(geru, 10, Sger, Dger, Cgeru, Zgeru);
OCELOT_BLAS(gerc, 10, Cgerc, Zgerc);
OCELOT_BLAS(syr<true>, 8, Ssyr, Dsyr, Cher, Zher);
OCELOT_V2(syr<false>, 8, Csyr, Zsyr);
OCELOT_BLAS(syr2<true>, 10, Ssyr2, Dsyr2, Cher2, Zher2);
OCELOT_V2(syr2<false>, 10, Csyr2, Zsyr2);
OCELOT_BLAS(hpr, 7, Sspr, Dspr, Chpr, Zhpr);
OCELOT_BLAS(hpr2, 9, Sspr2, Dspr2, Chpr2, Zhpr2);

}  // namespace ocelot::libraries::blas
