// LU and QR factors of batches of small matrices, and what is solved with them.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "libraries/cublas/binding.h"
#include "libraries/cublas/checks.h"
#include "libraries/cublas/open_blas.h"

namespace ocelot::libraries::blas {
namespace {

using Op = cublasOperation_t;

template <class T>
void swapRows(Held a, Index columns, Index one, Index other) {
  for (Index j = 0; j < columns; ++j) std::swap(a.at<T>(one, j), a.at<T>(other, j));
}

// The first 0 on the diagonal, counted from 1; or 0.
Number firstZero(Type type, Index n, Held a) {
  return dispatch(type, [&]<class T>(T) {
    Index i = 0;
    while (i < n && a.at<T>(i, i) != T{}) ++i;
    return i < n ? static_cast<double>(i + 1) : 0;
  });
}

// With no `pivots`, no rows are exchanged.
void factorLu(Type type, Index n, Held a, std::int32_t* pivots) {
  dispatch(type, [&]<class T>(T) {
    for (Index j = 0; j < n; ++j) {
      if (pivots != nullptr) {
        Index best = j;
        for (Index i = j + 1; i < n; ++i) {
          if (magnitude(a.at<T>(i, j)) > magnitude(a.at<T>(best, j))) best = i;
        }
        pivots[j] = static_cast<std::int32_t>(best + 1);
        swapRows<T>(a, n, j, best);
      }
      const Index rest = n - j - 1;
      if (rest == 0 || a.at<T>(j, j) == T{}) continue;
      for (Index i = j + 1; i < n; ++i) a.at<T>(i, j) /= a.at<T>(j, j);
      compute(type, sger_, dger_, cgeru_, zgeru_, rest, rest, -kOne, Held{&a.at<T>(j + 1, j)},
              kUnitStep, Held{&a.at<T>(j, j + 1)}, a.ld, Held{&a.at<T>(j + 1, j + 1)}, a.ld);
    }
  });
}

void solveTriangle(Type type, cublasFillMode_t part, Op op, Index n, Index columns, Held a,
                   Held b) {
  compute(type, OCELOT_SDCZ(trsm), CUBLAS_SIDE_LEFT, part, op,
          part == CUBLAS_FILL_MODE_LOWER ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, n, columns,
          kOne, a, a.ld, b, b.ld);
}

void solveLu(Type type, Op op, Index n, Index columns, Held a, const std::int32_t* pivots, Held b) {
  const auto exchangeRows = [&] {
    for (Index step = 0; pivots != nullptr && step < n; ++step) {
      const Index row = op == CUBLAS_OP_N ? step : n - 1 - step, other = Index{pivots[row]} - 1;
      if (other < 0 || other >= n)
        throw std::runtime_error("cuBLAS was given a pivot that is not a row of its matrix");
      dispatch(type, [&]<class T>(T) { swapRows<T>(b, columns, row, other); });
    }
  };
  constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER, kUpper = CUBLAS_FILL_MODE_UPPER;
  if (op == CUBLAS_OP_N) exchangeRows();
  solveTriangle(type, op == CUBLAS_OP_N ? kLower : kUpper, op, n, columns, a, b);
  solveTriangle(type, op == CUBLAS_OP_N ? kUpper : kLower, op, n, columns, a, b);
  if (op != CUBLAS_OP_N) exchangeRows();
}

void invertLu(Operands& on, Index n, Held factors, const std::int32_t* pivots,
              const Matrix& inverse, Data info) {
  const Held result = on.scaled(inverse, 0);
  dispatch(on.type(), [&]<class T>(T) {
    for (Index i = 0; i < n; ++i) result.at<T>(i, i) = 1;
  });
  solveLu(on.type(), CUBLAS_OP_N, n, n, factors, pivots, result);
  on.store("info", info.strided(1), firstZero(on.type(), n, factors));
}

// Applies the reflector in column j of A to a column that is as long.
template <class T>
void reflect(Held a, Index m, Index j, T tau, T* column) {
  T product = column[j];
  for (Index i = j + 1; i < m; ++i) product += conjugate(a.at<T>(i, j)) * column[i];
  product *= conjugate(tau);
  column[j] -= product;
  for (Index i = j + 1; i < m; ++i) column[i] -= a.at<T>(i, j) * product;
}

// Householder's method, stored as LAPACK stores it.
template <class T>
void factorQr(Index m, Index n, Held a, Held taus) {
  for (Index j = 0; j < std::min(m, n); ++j) {
    double tail = 0;
    for (Index i = j + 1; i < m; ++i) tail = std::hypot(tail, std::abs(a.at<T>(i, j)));
    const T head = a.at<T>(j, j);
    T& tau = taus.at<T>(j) = T{};
    if (tail == 0 && std::imag(head) == 0) continue;
    const T length = numberAs<T>(-std::copysign(std::hypot(tail, std::abs(head)), std::real(head)));
    tau = (length - head) / length;
    for (Index i = j + 1; i < m; ++i) a.at<T>(i, j) /= head - length;
    a.at<T>(j, j) = length;
    for (Index k = j + 1; k < n; ++k) reflect(a, m, j, tau, &a.at<T>(0, k));
  }
}

std::int32_t* pivotsOf(Operands& on, Data pivots, Index n, OperandUse use) {
  if (pivots.address == nullptr) return nullptr;
  return static_cast<std::int32_t*>(
      on.use(vector("the pivots", pivots.strided(n), n), use, CUDA_R_32I).data);
}

Matrix square(const char* name, Data data, Index n, Index ld) {
  checkSize("n", n);
  const Matrix matrix{name, data, n, n, ld};
  check(matrix);
  return matrix;
}

// As in LAPACK, `info` on the host gets the negated position of the first bad argument.
void locateBadArgument(int* info, std::initializer_list<std::pair<int, bool>> checks) {
  checkNotNull("info", info);
  const auto* const bad = std::ranges::find(checks, false, &std::pair<int, bool>::second);
  *info = bad != checks.end() ? -bad->first : 0;
}

void getrf(Handle& handle, Index n, Data aAt, Index lda, Data pivots, Data info, Index batch) {
  const Matrix a = square("A", aAt, n, lda);
  checkSize("batchSize", batch);
  if (n == 0) return;
  handle.submit(aAt.type, batch, [=](Operands& on) {
    const Held held = on.update(a);
    factorLu(on.type(), n, held, pivotsOf(on, pivots, n, OperandUse::Write));
    if (info.address != nullptr) on.store("info", info.strided(1), firstZero(on.type(), n, held));
  });
}

void getrs(Handle& handle, Op op, Index n, Index columns, Data aAt, Index lda, Data pivots,
           Data bAt, Index ldb, int* info, Index batch) {
  const Index least = std::max<Index>(n, 1);
  locateBadArgument(info, {{1, op <= CUBLAS_OP_C},
                           {2, n >= 0},
                           {3, columns >= 0},
                           {5, lda >= least},
                           {8, ldb >= least},
                           {10, batch >= 0}});
  const Matrix a = square("A", aAt, n, lda), b{"B", bAt, n, columns, ldb};
  checkSize("nrhs", columns);
  checkAll(op, b);
  checkSize("batchSize", batch);
  if (n == 0 || columns == 0) return;
  handle.submit(aAt.type, batch, [=](Operands& on) {
    const Held factors = on.read(a);
    solveLu(on.type(), op, n, columns, factors, pivotsOf(on, pivots, n, OperandUse::Read),
            on.update(b));
  });
}

void getri(Handle& handle, Index n, Data aAt, Index lda, Data pivots, Data cAt, Index ldc,
           Data info, Index batch) {
  const Matrix a = square("A", aAt, n, lda), c = square("C", cAt, n, ldc);
  checkSize("batchSize", batch);
  if (n == 0) return;
  handle.submit(aAt.type, batch, [=](Operands& on) {
    const Held factors = on.read(a);
    invertLu(on, n, factors, pivotsOf(on, pivots, n, OperandUse::Read), c, info);
  });
}

void matinv(Handle& handle, Index n, Data aAt, Index lda, Data inverseAt, Index ld, Data info,
            Index batch) {
  const Matrix a = square("A", aAt, n, lda), inverse = square("Ainv", inverseAt, n, ld);
  checkRange("n", n, 0, 32);
  checkSize("batchSize", batch);
  if (n == 0) return;
  handle.submit(aAt.type, batch, [=](Operands& on) {
    const Held factors = on.scratch(n, n);
    std::vector<std::int32_t> pivots(n);
    copy(on.read(a), on.type(), factors, on.type(), n, n);
    factorLu(on.type(), n, factors, pivots.data());
    invertLu(on, n, factors, pivots.data(), inverse, info);
  });
}

void geqrf(Handle& handle, Index m, Index n, Data aAt, Index lda, Data taus, int* info,
           Index batch) {
  locateBadArgument(info,
                    {{1, m >= 0}, {2, n >= 0}, {4, lda >= std::max<Index>(m, 1)}, {7, batch >= 0}});
  const Matrix a{"A", aAt, m, n, lda};
  checkSize("m", m);
  checkSize("n", n);
  check(a);
  checkSize("batchSize", batch);
  if (m == 0 || n == 0) return;
  handle.submit(aAt.type, batch, [=](Operands& on) {
    const Held held = on.update(a), scales = on.write(vector("Tau", taus, std::min(m, n)));
    dispatch(on.type(), [&]<class T>(T) { factorQr<T>(m, n, held, scales); });
  });
}

void gels(Handle& handle, Op op, Index m, Index n, Index columns, Data aAt, Index lda, Data cAt,
          Index ldc, int* info, Data infos, Index batch) {
  const Index least = std::max<Index>(m, 1);
  locateBadArgument(info, {{1, m >= 0},
                           {2, n >= 0},
                           {3, columns >= 0},
                           {5, lda >= least},
                           {7, ldc >= least},
                           {10, batch >= 0}});
  const Matrix a{"A", aAt, m, n, lda}, c{"C", cAt, m, columns, ldc};
  checkSize("m", m);
  checkSize("n", n);
  checkSize("nrhs", columns);
  checkAll(op, a, c);
  checkSize("batchSize", batch);
  if (op != CUBLAS_OP_N || m < n) failUnsupported("a transposed or underdetermined system");
  if (n == 0 || columns == 0) return;
  handle.submit(aAt.type, batch, [=](Operands& on) {
    const Held factors = on.update(a), sides = on.update(c), taus = on.scratch(n, 1);
    dispatch(on.type(), [&]<class T>(T) {
      factorQr<T>(m, n, factors, taus);
      for (Index k = 0; k < columns; ++k) {
        for (Index j = 0; j < n; ++j) reflect(factors, m, j, taus.at<T>(j), &sides.at<T>(0, k));
      }
    });
    solveTriangle(on.type(), CUBLAS_FILL_MODE_UPPER, op, n, columns, factors, sides);
    if (infos.address != nullptr)
      on.store("devInfoArray", infos.strided(1), firstZero(on.type(), n, factors));
  });
}

}  // namespace

OCELOT_PLAIN(getrf, 7, SgetrfBatched, DgetrfBatched, CgetrfBatched, ZgetrfBatched);
OCELOT_PLAIN(getrs, 11, SgetrsBatched, DgetrsBatched, CgetrsBatched, ZgetrsBatched);
OCELOT_PLAIN(getri, 9, SgetriBatched, DgetriBatched, CgetriBatched, ZgetriBatched);
OCELOT_PLAIN(matinv, 8, SmatinvBatched, DmatinvBatched, CmatinvBatched, ZmatinvBatched);
OCELOT_PLAIN(geqrf, 8, SgeqrfBatched, DgeqrfBatched, CgeqrfBatched, ZgeqrfBatched);
OCELOT_PLAIN(gels, 12, SgelsBatched, DgelsBatched, CgelsBatched, ZgelsBatched);

}  // namespace ocelot::libraries::blas
