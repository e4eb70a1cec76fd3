// Products with symmetric, Hermitian and triangular matrices.
#include "libraries/cublas/binding.h"
#include "libraries/cublas/checks.h"
#include "libraries/cublas/open_blas.h"

namespace ocelot::libraries::blas {
namespace {

using Op = cublasOperation_t;
using Fill = cublasFillMode_t;
using Diagonal = cublasDiagType_t;
using Side = cublasSideMode_t;

// The square factor of an m x n product.
Matrix triangleAt(Side side, Fill part, Diagonal diagonal, Index m, Index n, Data a, Index lda) {
  checkAll(side, part, diagonal);
  checkSize("m", m);
  checkSize("n", n);
  const Index order = side == CUBLAS_SIDE_LEFT ? m : n;
  return Matrix{"A", a, order, order, lda}.triangle(part, diagonal);
}

template <auto... kForms>
void symmetricProduct(Handle& handle, Side side, Fill part, Index m, Index n, Data alphaAt,
                      Data aAt, Index lda, Data bAt, Index ldb, Data betaAt, Data cAt, Index ldc) {
  const Matrix a = triangleAt(side, part, CUBLAS_DIAG_NON_UNIT, m, n, aAt, lda),
               b{"B", bAt, m, n, ldb}, c{"C", cAt, m, n, ldc};
  checkAll(a, b, c);
  if (m == 0 || n == 0) return;
  const Scalar alpha = handle.scalar("alpha", alphaAt), beta = handle.scalar("beta", betaAt);
  handle.submit(cAt.type, [=](Operands& on) {
    const Number factor = on.value(alpha), kept = on.value(beta);
    if (factor == 0.0) {
      on.scaled(c, kept);
      return;
    }
    const Held square = on.read(a), other = on.read(b), result = on.result(c, kept);
    compute(on.type(), kForms..., side, part, m, n, factor, square, lda, other, ldb, kept, result,
            ldc);
  });
}
constexpr auto symm = symmetricProduct<OCELOT_SDCZ(symm)>,
               hemm = symmetricProduct<ssymm_, dsymm_, chemm_, zhemm_>;

// One triangle of C = alpha op(A) op(B)' + beta C, and its relatives.
struct RankUpdate {
  bool isHermitian;
  Fill part;
  Op op;
  Index n, k;
  Number alpha, beta;
  Held a, b, c;
};
using RankStep = void (*)(Operands&, const RankUpdate&);

void addSquare(Operands& on, const RankUpdate& u) {
  compute(on.type(), ssyrk_, dsyrk_, u.isHermitian ? cherk_ : csyrk_,
          u.isHermitian ? zherk_ : zsyrk_, u.part, u.op, u.n, u.k, u.alpha, u.a, u.a.ld, u.beta,
          u.c, u.c.ld);
}

void addBothProducts(Operands& on, const RankUpdate& u) {
  compute(on.type(), ssyr2k_, dsyr2k_, u.isHermitian ? cher2k_ : csyr2k_,
          u.isHermitian ? zher2k_ : zsyr2k_, u.part, u.op, u.n, u.k, u.alpha, u.a, u.a.ld, u.b,
          u.b.ld, u.beta, u.c, u.c.ld);
}

// The caller vouches that the product is symmetric. If it is not, a GPU gives its triangle.
void addOneProduct(Operands& on, const RankUpdate& u) {
  const Op second = u.op != CUBLAS_OP_N ? CUBLAS_OP_N : u.isHermitian ? CUBLAS_OP_C : CUBLAS_OP_T;
  const Held whole = on.scratch(u.n, u.n);
  if (u.k != 0)
    compute(on.type(), OCELOT_SDCZ(gemm), u.op, second, u.n, u.n, u.k, u.alpha, u.a, u.a.ld, u.b,
            u.b.ld, Number(), whole, whole.ld);
  dispatch(on.type(), [&]<class T>(T) {
    const bool isLower = u.part == CUBLAS_FILL_MODE_LOWER;
    for (Index j = 0; j < u.n; ++j) {
      for (Index i = isLower ? j : 0; i < (isLower ? u.n : j + 1); ++i) {
        T& element = u.c.at<T>(i, j);
        element = whole.at<T>(i, j) + (u.beta == 0.0 ? T{} : numberAs<T>(u.beta) * element);
      }
      if (u.isHermitian) u.c.at<T>(j, j) = std::real(u.c.at<T>(j, j));
    }
  });
}

template <bool kHermitian, RankStep kStep>
void rankUpdate(Handle& handle, Fill part, Op op, Index n, Index k, Data alphaAt, Data aAt,
                Index lda, Data bAt, Index ldb, Data betaAt, Data cAt, Index ldc) {
  checkAll(part, op);
  // NVIDIA's library does not tell the two transposes apart here.
  if (op != CUBLAS_OP_N) op = kHermitian ? CUBLAS_OP_C : CUBLAS_OP_T;
  checkSize("n", n);
  checkSize("k", k);
  const Matrix a = operated("A", aAt, op, n, k, lda), b = operated("B", bAt, op, n, k, ldb),
               c = Matrix{"C", cAt, n, n, ldc}.triangle(part);
  checkAll(a, b, c);
  if (n == 0) return;
  const Scalar alpha = handle.scalar("alpha", alphaAt), beta = handle.scalar("beta", betaAt);
  handle.submit(cAt.type, [=](Operands& on) {
    RankUpdate update{kHermitian,      part,           op,           n,           0,
                      on.value(alpha), on.value(beta), {nullptr, n}, {nullptr, n}};
    if (update.alpha != 0.0 && k != 0) {
      update.k = k;
      update.a = on.read(a);
      if (kStep != addSquare) update.b = on.read(b);
    }
    update.c = on.result(c, update.beta);
    kStep(on, update);
  });
}
constexpr auto syr2k = rankUpdate<false, addBothProducts>,
               her2k = rankUpdate<true, addBothProducts>;
constexpr auto syrkx = rankUpdate<false, addOneProduct>, herkx = rankUpdate<true, addOneProduct>;

template <bool kHermitian>
void syrk(Handle& handle, Fill part, Op op, Index n, Index k, Data alpha, Data a, Index lda,
          Data beta, Data c, Index ldc) {
  rankUpdate<kHermitian, addSquare>(handle, part, op, n, k, alpha, a, lda, a, lda, beta, c, ldc);
}

template <bool kHermitian>
void syrkEx(Handle& handle, Fill part, Op op, Index n, Index k, Data alpha, const void* a,
            Type aType, Index lda, Data beta, void* c, Type cType, Index ldc) {
  requireTypes(cType == CUDA_C_32F && isOneOf(aType, {CUDA_C_32F, CUDA_C_8I}));
  syrk<kHermitian>(handle, part, op, n, k, alpha, {a, aType}, lda, beta, {c, cType}, ldc);
}

// Multiplies B by a triangle, or by its inverse, into C.
template <auto... kForms>
void triangularProduct(Handle& handle, Side side, Fill part, Op op, Diagonal diagonal, Index m,
                       Index n, Data alphaAt, Data aAt, Index lda, Data bAt, Index ldb, Data cAt,
                       Index ldc, Index batch) {
  const bool inPlace = bAt.address == cAt.address && ldb == ldc;
  const Matrix a = triangleAt(side, part, diagonal, m, n, aAt, lda), b{"B", bAt, m, n, ldb},
               c{inPlace ? "B" : "C", cAt, m, n, ldc};
  checkAll(op, a, b, c);
  checkSize("batchCount", batch);
  if (m == 0 || n == 0) return;
  handle.submit(cAt.type, batch, [=, alpha = handle.scalar("alpha", alphaAt)](Operands& on) {
    const Number factor = on.value(alpha);
    if (factor == 0.0) {
      on.scaled(c, 0);
      return;
    }
    const Held square = on.read(a), from = on.read(b), result = on.write(c);
    if (!inPlace) copy(from, on.type(), result, on.type(), m, n);
    compute(on.type(), kForms..., side, part, op, diagonal, m, n, factor, square, lda, result, ldc);
  });
}

void trmm(Handle& handle, Side side, Fill part, Op op, Diagonal diagonal, Index m, Index n,
          Data alpha, Data a, Index lda, Data b, Index ldb, Data c, Index ldc) {
  triangularProduct<OCELOT_SDCZ(trmm)>(handle, side, part, op, diagonal, m, n, alpha, a, lda, b,
                                       ldb, c, ldc, 1);
}

void trmmInPlace(Handle& handle, Side side, Fill part, Op op, Diagonal diagonal, Index m, Index n,
                 Data alpha, Data a, Index lda, Data b, Index ldb) {
  trmm(handle, side, part, op, diagonal, m, n, alpha, a, lda, b, ldb, b, ldb);
}

void trsmBatched(Handle& handle, Side side, Fill part, Op op, Diagonal diagonal, Index m, Index n,
                 Data alpha, Data a, Index lda, Data b, Index ldb, Index batch) {
  triangularProduct<OCELOT_SDCZ(trsm)>(handle, side, part, op, diagonal, m, n, alpha, a, lda, b,
                                       ldb, b, ldb, batch);
}

void trsm(Handle& handle, Side side, Fill part, Op op, Diagonal diagonal, Index m, Index n,
          Data alpha, Data a, Index lda, Data b, Index ldb) {
  trsmBatched(handle, side, part, op, diagonal, m, n, alpha, a, lda, b, ldb, 1);
}

}  // namespace

OCELOT_BLAS(symm, 13, Ssymm, Dsymm, Csymm, Zsymm);
OCELOT_BLAS(hemm, 13, Chemm, Zhemm);
OCELOT_BLAS(syrk<false>, 11, Ssyrk, Dsyrk, Csyrk, Zsyrk);
OCELOT_BLAS(syrk<true>, 11, Cherk, Zherk);
OCELOT_BOTH_WIDTHS(syrkEx<false>, 13, CsyrkEx, Csyrk3mEx);
OCELOT_BOTH_WIDTHS(syrkEx<true>, 13, CherkEx, Cherk3mEx);
OCELOT_BLAS(syr2k, 13, Ssyr2k, Dsyr2k, Csyr2k, Zsyr2k);
OCELOT_BLAS(her2k, 13, Cher2k, Zher2k);
OCELOT_BOTH_WIDTHS(syrkx, 13, Ssyrkx, Dsyrkx, Csyrkx, Zsyrkx);
OCELOT_BOTH_WIDTHS(herkx, 13, Cherkx, Zherkx);
OCELOT_V2(trmm, 14, Strmm, Dtrmm, Ctrmm, Ztrmm);
OCELOT_LEGACY(trmmInPlace, 11, Strmm, Dtrmm, Ctrmm, Ztrmm);
OCELOT_BLAS(trsm, 12, Strsm, Dtrsm, Ctrsm, Ztrsm);
OCELOT_BOTH_WIDTHS(trsmBatched, 13, StrsmBatched, DtrsmBatched, CtrsmBatched, ZtrsmBatched);

OCELOT_XT(symm, 13, Ssymm, Dsymm, Csymm, Zsymm);
OCELOT_XT(hemm, 13, Chemm, Zhemm);
OCELOT_XT(syrk<false>, 11, Ssyrk, Dsyrk, Csyrk, Zsyrk);
OCELOT_XT(syrk<true>, 11, Cherk, Zherk);
OCELOT_XT(syr2k, 13, Ssyr2k, Dsyr2k, Csyr2k, Zsyr2k);
OCELOT_XT(her2k, 13, Cher2k, Zher2k);
OCELOT_XT(syrkx, 13, Ssyrkx, Dsyrkx, Csyrkx, Zsyrkx);
OCELOT_XT(herkx, 13, Cherkx, Zherkx);
OCELOT_XT(trmm, 14, Strmm, Dtrmm, Ctrmm, Ztrmm);
OCELOT_XT(trsm, 12, Strsm, Dtrsm, Ctrsm, Ztrsm);

}  // namespace ocelot::libraries::blas
