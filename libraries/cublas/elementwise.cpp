// cuBLAS's own routines that add, scale and repack matrices.
#include "libraries/cublas/elementwise.h"

#include "libraries/cublas/binding.h"
#include "libraries/cublas/checks.h"

namespace ocelot::libraries::blas {
namespace {

using Op = cublasOperation_t;

template <class T>
class TermReader {
 public:
  TermReader(Operands& on, const Term& term)
      : factor_(numberAs<T>(term.factor)),
        op_(term.op),
        held_(factor_ != T{} ? on.read(term.matrix) : Held{}) {}

  T operator()(Index row, Index column) const {
    if (held_.data == nullptr) return {};
    if (op_ == CUBLAS_OP_T || op_ == CUBLAS_OP_C) std::swap(row, column);
    const T element = held_.at<T>(row, column);
    return factor_ * (op_ >= CUBLAS_OP_C ? conjugate(element) : element);
  }

 private:
  T factor_;
  Op op_;
  Held held_;
};

void geam(Handle& handle, Op opA, Op opB, Index m, Index n, Data alphaAt, Data aAt, Index lda,
          Data betaAt, Data bAt, Index ldb, Data cAt, Index ldc) {
  checkAll(opA, opB);
  checkSize("m", m);
  checkSize("n", n);
  const Matrix a = operated("A", aAt, opA, m, n, lda), b = operated("B", bAt, opB, m, n, ldb),
               c{"C", cAt, m, n, ldc};
  checkAll(a, b, c);
  if (m == 0 || n == 0) return;
  for (const auto& [term, op] : {std::pair(&a, opA), std::pair(&b, opB)}) {
    require(term->data.address != cAt.address || (op == CUBLAS_OP_N && term->ld == ldc),
            CUBLAS_STATUS_INVALID_VALUE,
            "an operand that is also C must not be transposed, and needs its leading dimension");
  }
  const Scalar alpha = handle.scalar("alpha", alphaAt), beta = handle.scalar("beta", betaAt);
  handle.submit(cAt.type, [=](Operands& on) {
    add(on, {on.value(alpha), opA, a}, {on.value(beta), opB, b}, c);
  });
}

void dgmm(Handle& handle, cublasSideMode_t side, Index m, Index n, Data aAt, Index lda, Data x,
          Index incx, Data cAt, Index ldc) {
  checkSize("m", m);
  checkSize("n", n);
  const Matrix a{"A", aAt, m, n, lda}, c{"C", cAt, m, n, ldc};
  checkAll(side, a, c);
  if (m == 0 || n == 0) return;
  handle.submit(cAt.type, [=, isLeft = side == CUBLAS_SIDE_LEFT](Operands& on) {
    const Held from = on.read(a), factors = on.read(vector("x", x, isLeft ? m : n, incx)),
               to = on.write(c);
    dispatch(on.type(), [&]<class T>(T) {
      for (Index j = 0; j < n; ++j) {
        for (Index i = 0; i < m; ++i)
          to.at<T>(i, j) = from.at<T>(i, j) * factors.at<T>(isLeft ? i : j);
      }
    });
  });
}

void repack(Handle& handle, bool packs, cublasFillMode_t part, Index n, Data packedAt, Data aAt,
            Index lda) {
  checkSize("n", n);
  const Matrix a = Matrix{"A", aAt, n, n, lda}.triangle(part);
  checkAll(part, a);
  if (n == 0) return;
  handle.submit(aAt.type, [=](Operands& on) {
    const Matrix all = vector("AP", packedAt, n * (n + 1) / 2);
    const Held full = packs ? on.read(a) : on.write(a),
               packed = packs ? on.write(all) : on.read(all);
    dispatch(on.type(), [&]<class T>(T) {
      for (Index j = 0, next = 0; j < n; ++j) {
        for (auto [i, end] = a.usedRows(j); i < end; ++i, ++next) {
          packs ? packed.at<T>(next) = full.at<T>(i, j) : full.at<T>(i, j) = packed.at<T>(next);
        }
      }
    });
  });
}

void tpttr(Handle& handle, cublasFillMode_t part, Index n, Data packed, Data a, Index lda) {
  repack(handle, false, part, n, packed, a, lda);
}

void trttp(Handle& handle, cublasFillMode_t part, Index n, Data a, Index lda, Data packed) {
  repack(handle, true, part, n, packed, a, lda);
}

}  // namespace

cublasOperation_t transposed(cublasOperation_t op) { return cublasOperation_t(op ^ 1); }

void add(Operands& on, const Term& first, const Term& second, const Matrix& sum) {
  dispatch(on.type(), [&]<class T>(T) {
    const TermReader<T> a(on, first), b(on, second);
    const Held result = on.write(sum);
    // In bands of rows, so that what a transposed term reads stays in the cache.
    constexpr Index kBand = 128;
    for (Index top = 0; top < sum.rows; top += kBand) {
      for (Index j = 0; j < sum.columns; ++j) {
        for (Index i = top; i < std::min(top + kBand, sum.rows); ++i)
          result.at<T>(i, j) = a(i, j) + b(i, j);
      }
    }
  });
}

OCELOT_BOTH_WIDTHS(geam, 13, Sgeam, Dgeam, Cgeam, Zgeam);
OCELOT_BOTH_WIDTHS(dgmm, 10, Sdgmm, Ddgmm, Cdgmm, Zdgmm);
OCELOT_PLAIN(tpttr, 6, Stpttr, Dtpttr, Ctpttr, Ztpttr);
OCELOT_PLAIN(trttp, 6, Strttp, Dtrttp, Ctrttp, Ztrttp);

}  // namespace ocelot::libraries::blas
