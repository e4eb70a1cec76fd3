// Routines on vectors. OpenBLAS sums floats in floats, one after the other, which loses far more
// than a GPU's tree of sums does, so the reductions are done here, in doubles.
#include <array>
#include <cmath>

#include "libraries/cublas/binding.h"
#include "libraries/cublas/checks.h"
#include "libraries/cublas/open_blas.h"

namespace ocelot::libraries::blas {
namespace {

// Calls visit(x[i], y[i]).
template <class Visit>
void forEachPair(Type type, Index count, Held x, Held y, const Visit& visit) {
  dispatch(type, [&]<class T>(T) {
    for (Index i = 0; i < count; ++i) visit(x.at<T>(i), y.at<T>(i));
  });
}

template <class Term>
auto sum(Index count, const Term& term) {
  std::array<decltype(term(0)), 4> sums{};
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
    sums = {sums[0] + term(i), sums[1] + term(i + 1), sums[2] + term(i + 2), sums[3] + term(i + 3)};
  }
  for (; i < count; ++i) sums[0] += term(i);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <class T>
auto wide(T value) {
  return std::conditional_t<kIsReal<T>, double, Number>(value);
}

// Most routines on one vector take it for empty unless it runs forwards.
Matrix forwards(Data x, Index n, Index incx) {
  return vector("x", x, n > 0 && incx > 0 ? n : 0, incx);
}

void scal(Handle& handle, Index n, Data alphaAt, Data x, Index incx) {
  if (n <= 0 || incx <= 0) return;
  handle.submit(computedAs(x.type), [=, alpha = handle.scalar("alpha", alphaAt)](Operands& on) {
    const Number factor = on.value(alpha);
    const Held held = on.update(vector("x", x, n, incx));
    // A real factor scales the parts one by one, so an infinite part does not spoil the other.
    const Type type = isComplex(alphaAt.type) ? on.type() : realOf(on.type());
    const Index count = type == on.type() ? n : 2 * n;
    dispatch(type, [=]<class T>(T) {
      const T scale = numberAs<T>(factor);
      for (Index i = 0; i < count; ++i) held.at<T>(i) *= scale;
    });
  });
}

void axpy(Handle& handle, Index n, Data alphaAt, Data x, Index incx, Data y, Index incy) {
  if (n <= 0) return;
  handle.submit(computedAs(x.type), [=, alpha = handle.scalar("alpha", alphaAt)](Operands& on) {
    const Number factor = on.value(alpha);
    const Held from = on.read(vector("x", x, n, incx)), to = on.update(vector("y", y, n, incy));
    constexpr Index kMost = Index{1} << 30;
    for (Index done = 0; done < n; done += kMost) {
      const Index offset = done * sizeOf(on.type());
      compute(on.type(), OCELOT_SDCZ(axpy), std::min(n - done, kMost), factor,
              Held{&from.at<char>(offset)}, kUnitStep, Held{&to.at<char>(offset)}, kUnitStep);
    }
  });
}

void copyVector(Handle& handle, Index n, Data x, Index incx, Data y, Index incy) {
  if (n <= 0) return;
  handle.submit(x.type, [=](Operands& on) {
    const Held from = on.read(vector("x", x, n, incx));
    copy(from, x.type, on.write(vector("y", y, n, incy)), x.type, 1, n);
  });
}

void swap(Handle& handle, Index n, Data x, Index incx, Data y, Index incy) {
  if (n <= 0) return;
  handle.submit(x.type, [=](Operands& on) {
    char* const first = &on.update(vector("x", x, n, incx)).at<char>(0);
    std::swap_ranges(first, first + n * sizeOf(x.type),
                     &on.update(vector("y", y, n, incy)).at<char>(0));
  });
}

template <bool kConjugates>
void dot(Handle& handle, Index n, Data x, Index incx, Data y, Index incy, Data result) {
  n = std::max<Index>(n, 0);
  handle.submitFor(result, computedAs(x.type), [=](Operands& on) {
    const Held a = on.read(vector("x", x, n, incx)), b = on.read(vector("y", y, n, incy));
    return dispatch(on.type(), [&]<class T>(T) -> Number {
      return sum(n, [&](Index i) {
        return wide(kConjugates ? conjugate(a.at<T>(i)) : a.at<T>(i)) * wide(b.at<T>(i));
      });
    });
  });
}

void asum(Handle& handle, Index n, Data x, Index incx, Data result) {
  handle.submitFor(result, computedAs(x.type), [all = forwards(x, n, incx)](Operands& on) {
    const Held held = on.read(all);
    return dispatch(on.type(), [&]<class T>(T) -> Number {
      return sum(all.columns, [&](Index i) { return magnitude(wide(held.at<T>(i))); });
    });
  });
}

void nrm2(Handle& handle, Index n, Data x, Index incx, Data result) {
  handle.submitFor(result, computedAs(x.type), [all = forwards(x, n, incx)](Operands& on) {
    const Held held = on.read(all);
    return dispatch(on.type(), [&]<class T>(T) -> Number {
      const auto norm = [&](double scale) {
        return std::sqrt(sum(all.columns,
                             [&](Index i) { return std::norm(wide(held.at<T>(i)) * scale); })) /
               scale;
      };
      // The squares of doubles may leave their range.
      const double plain = norm(1);
      return std::isinf(plain) ? norm(0x1p-600) : plain < 0x1p-450 ? norm(0x1p600) : plain;
    });
  });
}

// Counts from 1, and takes the first of equals.
template <class Beats>
void findExtreme(Handle& handle, Index n, Data x, Index incx, Data result) {
  handle.submitFor(result, computedAs(x.type), [all = forwards(x, n, incx)](Operands& on) {
    const Held held = on.read(all);
    if (all.columns == 0) return Number();
    return dispatch(on.type(), [&]<class T>(T) {
      Index best = 0;
      for (Index i = 1; i < all.columns; ++i) {
        if (Beats{}(magnitude(held.at<T>(i)), magnitude(held.at<T>(best)))) best = i;
      }
      return Number(static_cast<double>(best + 1));
    });
  });
}
constexpr auto iamax = findExtreme<std::greater<>>, iamin = findExtreme<std::less<>>;

// Multiplies each pair by a 2 x 2 matrix, given by rows.
void transformPairs(Operands& on, Index n, Data x, Index incx, Data y, Index incy,
                    const std::array<Number, 4>& h) {
  const Held first = on.update(vector("x", x, n, incx));
  forEachPair(on.type(), n, first, on.update(vector("y", y, n, incy)), [&]<class T>(T& a, T& b) {
    const T oldA = a;
    a = numberAs<T>(h[0]) * oldA + numberAs<T>(h[1]) * b;
    b = numberAs<T>(h[2]) * oldA + numberAs<T>(h[3]) * b;
  });
}

void rot(Handle& handle, Index n, Data x, Index incx, Data y, Index incy, Data cAt, Data sAt) {
  if (n <= 0) return;
  handle.submit(computedAs(x.type),
                [=, c = handle.scalar("c", cAt), s = handle.scalar("s", sAt)](Operands& on) {
                  const Number cosine = on.value(c).real(), sine = on.value(s);
                  transformPairs(on, n, x, incx, y, incy, {cosine, sine, -std::conj(sine), cosine});
                });
}

void rotm(Handle& handle, Index n, Data x, Index incx, Data y, Index incy, Data param) {
  if (n <= 0) return;
  std::vector<Scalar> entries;
  for (Index i = 0; i < 5; ++i) entries.push_back(handle.scalar("param", param.advanced(i)));
  handle.submit(computedAs(x.type), [=](Operands& on) {
    const double flag = on.value(entries[0]).real();
    if (flag == -2) return;
    const auto diagonal = [&](int i) { return flag == 0 ? 1.0 : on.value(entries[i]); };
    const auto other = [&](int i, double implied) {
      return flag > 0 ? implied : on.value(entries[i]);
    };
    transformPairs(on, n, x, incx, y, incy, {diagonal(1), other(3, 1), other(2, -1), diagonal(4)});
  });
}

// For routines whose operands are all on the host in its pointer mode, where no stream is involved.
void onScalars(Handle& handle, std::vector<std::pair<Matrix, OperandUse>> operands,
               void (*routine)(Type, const std::vector<Held>&)) {
  const Type type = operands.front().first.data.type;
  if (handle.pointerMode == CUBLAS_POINTER_MODE_HOST) {
    std::vector<Held> held;
    for (const auto& [operand, use] : operands) {
      checkNotNull(operand.name, operand.data.address);
      held.push_back({operand.data.address});
    }
    return routine(type, held);
  }
  handle.submit(type, [=](Operands& on) {
    std::vector<Held> held;
    for (const auto& [operand, use] : operands)
      held.push_back(on.use(operand, use, operand.data.type));
    routine(type, held);
  });
}

void rotg(Handle& handle, Data a, Data b, Data c, Data s) {
  using enum OperandUse;
  onScalars(handle,
            {{vector("a", a, 1), Update},
             {vector("b", b, 1), Update},
             {vector("c", c, 1), Write},
             {vector("s", s, 1), Write}},
            [](Type type, const std::vector<Held>& at) {
              compute(type, OCELOT_SDCZ(rotg), at[0], at[1], at[2], at[3]);
            });
}

void rotmg(Handle& handle, Data d1, Data d2, Data x1, Data y1, Data param) {
  using enum OperandUse;
  onScalars(handle,
            {{vector("d1", d1, 1), Update},
             {vector("d2", d2, 1), Update},
             {vector("x1", x1, 1), Update},
             {vector("y1", y1, 1), Read},
             {vector("param", param, 5), Write}},
            [](Type type, const std::vector<Held>& at) {
              compute(type, srotmg_, drotmg_, srotmg_, drotmg_, at[0], at[1], at[2], at[3], at[4]);
            });
}

// The Ex forms store halves, or what they compute in.
void checkTypes(Type x, Type y, Type execution) {
  requireTypes(x == y && execution == computedAs(x) &&
               (x == execution || isOneOf(x, {CUDA_R_16F, CUDA_R_16BF})));
}

void scalEx(Handle& handle, Index n, const void* alpha, Type alphaType, void* x, Type xType,
            Index incx, Type execution) {
  checkTypes(xType, xType, execution);
  requireTypes(isOneOf(alphaType, {execution, realOf(execution)}));
  scal(handle, n, {alpha, alphaType}, {x, xType}, incx);
}

void axpyEx(Handle& handle, Index n, const void* alpha, Type alphaType, const void* x, Type xType,
            Index incx, void* y, Type yType, Index incy, Type execution) {
  checkTypes(xType, yType, execution);
  requireTypes(alphaType == execution);
  axpy(handle, n, {alpha, alphaType}, {x, xType}, incx, {y, yType}, incy);
}

template <auto kRoutine>
void moveEx(Handle& handle, Index n, const void* x, Type xType, Index incx, void* y, Type yType,
            Index incy) {
  checkTypes(xType, yType, computedAs(xType));
  kRoutine(handle, n, {x, xType}, incx, {y, yType}, incy);
}

template <bool kConjugates>
void dotEx(Handle& handle, Index n, const void* x, Type xType, Index incx, const void* y,
           Type yType, Index incy, void* result, Type resultType, Type execution) {
  checkTypes(xType, yType, execution);
  requireTypes(resultType == xType);
  dot<kConjugates>(handle, n, {x, xType}, incx, {y, yType}, incy, {result, resultType});
}

void nrm2Ex(Handle& handle, Index n, const void* x, Type xType, Index incx, void* result,
            Type resultType, Type execution) {
  checkTypes(xType, xType, computedAs(xType));
  requireTypes(resultType == realOf(xType) && realOf(execution) == computedAs(resultType));
  nrm2(handle, n, {x, xType}, incx, {result, resultType});
}

void asumEx(Handle& handle, Index n, const void* x, Type xType, Index incx, void* result,
            Type resultType, Type execution) {
  checkTypes(xType, xType, execution);
  requireTypes(resultType == realOf(execution));
  asum(handle, n, {x, xType}, incx, {result, resultType});
}

template <auto kRoutine>
void findExtremeEx(Handle& handle, Index n, const void* x, Type xType, Index incx, Data result) {
  checkTypes(xType, xType, computedAs(xType));
  kRoutine(handle, n, {x, xType}, incx, result);
}

void rotEx(Handle& handle, Index n, void* x, Type xType, Index incx, void* y, Type yType,
           Index incy, const void* c, const void* s, Type csType, Type execution) {
  checkTypes(xType, yType, execution);
  requireTypes(isOneOf(csType, {xType, realOf(xType)}));
  rot(handle, n, {x, xType}, incx, {y, yType}, incy, {c, realOf(csType)}, {s, csType});
}

void rotmEx(Handle& handle, Index n, void* x, Type xType, Index incx, void* y, Type yType,
            Index incy, const void* param, Type paramType, Type execution) {
  checkTypes(xType, yType, execution);
  requireTypes(paramType == xType && !isComplex(xType));
  rotm(handle, n, {x, xType}, incx, {y, yType}, incy, {param, paramType});
}

void rotgEx(Handle& handle, void* a, void* b, Type type, void* c, void* s, Type csType,
            Type execution) {
  checkTypes(type, csType, execution);
  requireTypes(type == execution);
  rotg(handle, {a, type}, {b, type}, {c, realOf(type)}, {s, type});
}

void rotmgEx(Handle& handle, void* d1, Type type, void* d2, Type d2Type, void* x1, Type x1Type,
             const void* y1, Type y1Type, void* param, Type paramType, Type execution) {
  requireTypes(isOneOf(type, {CUDA_R_32F, CUDA_R_64F}));
  for (const Type other : {d2Type, x1Type, y1Type, paramType, execution})
    requireTypes(other == type);
  rotmg(handle, {d1, type}, {d2, type}, {x1, type}, {y1, type}, {param, type});
}

}  // namespace

OCELOT_BLAS(scal, 5, Sscal, Dscal, Cscal, Zscal, Csscal, Zdscal);
OCELOT_BLAS(axpy, 7, Saxpy, Daxpy, Caxpy, Zaxpy);
OCELOT_BLAS(copyVector, 6, Scopy, Dcopy, Ccopy, Zcopy);
OCELOT_BLAS(swap, 6, Sswap, Dswap, Cswap, Zswap);
OCELOT_BLAS(rot, 8, Srot, Drot, Crot, Zrot, Csrot, Zdrot);
OCELOT_BLAS(rotm, 7, Srotm, Drotm);
OCELOT_V2(dot<false>, 7, Sdot, Ddot, Cdotu, Zdotu);
OCELOT_LEGACY(dot<false>, 5, Sdot, Ddot, Cdotu, Zdotu);
OCELOT_V2(dot<true>, 7, Cdotc, Zdotc);
OCELOT_LEGACY(dot<true>, 5, Cdotc, Zdotc);
OCELOT_V2(asum, 5, Sasum, Dasum, Scasum, Dzasum);
OCELOT_LEGACY(asum, 3, Sasum, Dasum, Scasum, Dzasum);
OCELOT_V2(nrm2, 5, Snrm2, Dnrm2, Scnrm2, Dznrm2);
OCELOT_LEGACY(nrm2, 3, Snrm2, Dnrm2, Scnrm2, Dznrm2);
OCELOT_V2(iamax, 5, Isamax, Idamax, Icamax, Izamax);
OCELOT_LEGACY(iamax, 3, Isamax, Idamax, Icamax, Izamax);
OCELOT_V2(iamin, 5, Isamin, Idamin, Icamin, Izamin);
OCELOT_LEGACY(iamin, 3, Isamin, Idamin, Icamin, Izamin);
OCELOT_V2_ALONE(rotg, 5, Srotg, Drotg, Crotg, Zrotg);
OCELOT_LEGACY(rotg, 4, Srotg, Drotg, Crotg, Zrotg);
OCELOT_V2_ALONE(rotmg, 6, Srotmg, Drotmg);
OCELOT_LEGACY(rotmg, 5, Srotmg, Drotmg);

OCELOT_BOTH_WIDTHS(scalEx, 8, ScalEx);
OCELOT_BOTH_WIDTHS(axpyEx, 11, AxpyEx);
OCELOT_BOTH_WIDTHS(moveEx<copyVector>, 8, CopyEx);
OCELOT_BOTH_WIDTHS(moveEx<swap>, 8, SwapEx);
OCELOT_BOTH_WIDTHS(dotEx<false>, 11, DotEx);
OCELOT_BOTH_WIDTHS(dotEx<true>, 11, DotcEx);
OCELOT_BOTH_WIDTHS(asumEx, 8, AsumEx);
OCELOT_BOTH_WIDTHS(nrm2Ex, 8, Nrm2Ex);
OCELOT_BOTH_WIDTHS(findExtremeEx<iamax>, 6, IamaxEx);
OCELOT_BOTH_WIDTHS(findExtremeEx<iamin>, 6, IaminEx);
OCELOT_BOTH_WIDTHS(rotEx, 12, RotEx);
OCELOT_BOTH_WIDTHS(rotmEx, 11, RotmEx);
OCELOT_PLAIN(rotgEx, 8, RotgEx);
OCELOT_PLAIN(rotmgEx, 12, RotmgEx);

}  // namespace ocelot::libraries::blas
