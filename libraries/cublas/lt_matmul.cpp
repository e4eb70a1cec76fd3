#include "libraries/cublas/lt_matmul.h"

#include <cmath>
#include <numbers>

#include "libraries/cublas/open_blas.h"

namespace ocelot::libraries::blas {
namespace {

// GELU's approximation by tanh: x (1 + tanh(kLinear x + kCubic x^3)) / 2.
constexpr double kLinear = std::numbers::sqrt2 * std::numbers::inv_sqrtpi,
                 kCubic = 0.044715 * kLinear;

double gelu(double x) { return x * (1 + std::tanh(x * (kLinear + kCubic * x * x))) / 2; }

double geluSlope(double x) {
  const double t = std::tanh(x * (kLinear + kCubic * x * x));
  return (1 + t + x * (1 - t * t) * (kLinear + 3 * kCubic * x * x)) / 2;
}

// The result, as it passes through the steps.
template <class T>
class Result {
 public:
  Result(const Matmul& matmul, Operands& on)
      : p_(matmul), how_(matmul.how), on_(on), values_(on.scratch(matmul.m(), matmul.n())) {}

  void multiply(const Scalar& alpha) {
    const bool isVector = how_.pointerMode >= CUBLASLT_POINTER_MODE_DEVICE_VECTOR;
    const Number factor = isVector ? kOne : on_.value(alpha);
    if (factor == 0.0 || p_.k() == 0) return;
    const Held a = on_.read(p_.a.stored), b = on_.read(p_.b.stored);
    compute(on_.type(), OCELOT_SDCZ(gemm), p_.a.storedOp(how_.opA), p_.b.storedOp(how_.opB), p_.m(),
            p_.n(), p_.k(), factor, a, a.ld, b, b.ld, Number(), values_, values_.ld);
    if (isVector) scale(vector("alpha", alpha.data.strided(how_.alphaStride), p_.m()), true);
    const auto lengthIn = [](cublasLtMatmulMatrixScale_t mode, Index outer) {
      return mode == CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F ? 1 : outer;
    };
    scale(vector("the scale of A", how_.scaleA, lengthIn(how_.modeA, p_.m())), true);
    scale(vector("the scale of B", how_.scaleB, lengthIn(how_.modeB, p_.n())), false);
  }

  void addC(const Scalar& beta) {
    const bool isVector = how_.pointerMode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR;
    const T factor = isVector ? 1 : numberAs<T>(on_.value(beta));
    if (factor == T{}) return;
    const T scaled = factor * scalar("the scale of C", how_.scaleC);
    const Held factors = isVector ? on_.read(vector("beta", beta.data, p_.m())) : Held{},
               c = on_.read(p_.c.stored);
    forEach([&](T& value, Index i, Index j) {
      value += (isVector ? factors.at<T>(i) : 1) * scaled * at(c, p_.c.byRows, i, j);
    });
  }

  void applyEpilogue() {
    if (p_.has(CUBLASLT_EPILOGUE_BIAS)) {
      const Held added = on_.read(bias(p_.m()));
      forEach([&](T& value, Index i, Index) { value += added.at<T>(i); });
    }
    if (p_.has(CUBLASLT_EPILOGUE_RELU)) rectify();
    if (p_.has(CUBLASLT_EPILOGUE_GELU)) smoothlyRectify();
    if (p_.has(kReluGradient)) {
      const Held mask = on_.use(bitMask(), OperandUse::Read, CUDA_R_8I);
      forEach([&](T& value, Index i, Index j) {
        value = (mask.at<std::uint8_t>(i / 8, j) >> i % 8 & 1) != 0 ? value : 0;
      });
    }
    if (p_.has(kGeluGradient)) {
      const Held input = on_.read(aux());
      forEach([&](T& value, Index i, Index j) { value *= geluSlope(input.at<T>(i, j)); });
    }
    if (p_.has(kBiasGradient)) sumRows(values_, false, p_.m(), p_.n());
    if (p_.has(CUBLASLT_EPILOGUE_BGRADA))
      sumRows(on_.read(p_.a.stored), (how_.opA != CUBLAS_OP_N) != p_.a.byRows, p_.m(), p_.k());
    if (p_.has(CUBLASLT_EPILOGUE_BGRADB))
      sumRows(on_.read(p_.b.stored), (how_.opB == CUBLAS_OP_N) != p_.b.byRows, p_.n(), p_.k());
    noteLargest("the amax of D", how_.amaxD);
  }

  void store() {
    const T factor = scalar("the scale of D", how_.scaleD);
    const Held d = on_.write(p_.d.stored);
    forEach([&](T& value, Index i, Index j) { at(d, p_.d.byRows, i, j) = value * factor; });
  }

 private:
  static T& at(Held held, bool isTransposed, Index i, Index j) {
    return isTransposed ? held.at<T>(j, i) : held.at<T>(i, j);
  }

  template <class Visit>
  void forEach(const Visit& visit) const {
    for (Index j = 0, m = p_.m(), n = p_.n(); j < n; ++j) {
      for (Index i = 0; i < m; ++i) visit(values_.at<T>(i, j), i, j);
    }
  }

  T scalar(const char* name, const float* address) {
    return address != nullptr ? numberAs<T>(on_.value({name, address})) : 1;
  }

  // By a factor for each row, one for each column, or one for all.
  void scale(const Matrix& factors, bool byRows) {
    if (factors.data.address == nullptr) return;
    const Held held = on_.read(factors);
    forEach([&](T& value, Index i, Index j) {
      value *= held.at<T>(factors.columns == 1 ? 0 : byRows ? i : j);
    });
  }

  Matrix bias(Index length) const {
    return vector("the bias", Data(how_.bias, p_.biasType).strided(how_.biasStride), length);
  }
  Matrix aux() const {
    return {"the auxiliary matrix", Data(how_.aux, p_.auxType).strided(how_.auxStride), p_.m(),
            p_.n(), how_.auxLd};
  }
  // Its strides count bits.
  Matrix bitMask() const {
    return {"the mask", Data(how_.aux, CUDA_R_8I).strided(how_.auxStride / 8), (p_.m() + 7) / 8,
            p_.n(), how_.auxLd / 8};
  }

  void rectify() {
    if (p_.has(kUsesAux)) {
      const Held mask = on_.use(bitMask(), OperandUse::Write, CUDA_R_8I);
      forEach([&](T& value, Index i, Index j) {
        auto& bits = mask.at<std::uint8_t>(i / 8, j);
        bits = (i % 8 != 0 ? bits : 0) | (value >= 0) << i % 8;
      });
    }
    forEach([](T& value, Index, Index) { value = value < 0 ? 0 : value; });
  }

  void smoothlyRectify() {
    if (p_.has(kUsesAux)) {
      noteLargest("the auxiliary amax", how_.amaxAux);
      const T factor = scalar("the auxiliary scale", how_.scaleAux);
      const Held input = on_.write(aux());
      forEach([&](T& value, Index i, Index j) { input.at<T>(i, j) = value * factor; });
    }
    forEach([](T& value, Index, Index) { value = static_cast<T>(gelu(value)); });
  }

  void sumRows(Held matrix, bool isTransposed, Index rows, Index columns) {
    const Held sums = on_.scaled(bias(rows), 0);
    for (Index j = 0; j < columns; ++j) {
      for (Index i = 0; i < rows; ++i) sums.at<T>(i) += at(matrix, isTransposed, i, j);
    }
  }

  // One number stands for the whole batch.
  void noteLargest(const char* name, const float* result) {
    if (result == nullptr) return;
    T largest = on_.isFirstItem() ? 0 : scalar(name, result);
    forEach([&](T& value, Index, Index) { largest = std::max(largest, std::abs(value)); });
    on_.store(name, result, largest);
  }

  const Matmul& p_;
  const MatmulDescription& how_;
  Operands& on_;
  const Held values_;
};

}  // namespace

void Matmul::run(Operands& on, const Scalar& alpha, const Scalar& beta) const {
  dispatch(on.type(), [&]<class T>(T) {
    Result<T> result(*this, on);
    result.multiply(alpha);
    result.addC(beta);
    if constexpr (kIsReal<T>) result.applyEpilogue();
    result.store();
  });
}

}  // namespace ocelot::libraries::blas
