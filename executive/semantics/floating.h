// Single and double precision on one lane, without branches. The host's floating-point mode gives
// the rounding and the flushing of subnormals; these functions add the GPU's choice of NaN.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "executive/semantics/float_format.h"

namespace ocelot::semantics {

// Single precision has one NaN for every result. Double precision passes on an operand's, as the
// host does, and its NaN for an invalid operation is the host's as well.
inline float canonical(float a) { return std::isnan(a) ? std::bit_cast<float>(0x7fffffff) : a; }
inline double canonical(double a) { return a; }

// `result`, unless `operand` is a NaN that the result must be made from.
inline float preferringNan(float /*operand*/, float result) { return canonical(result); }
inline double preferringNan(double operand, double result) {
  const auto quiet = std::bit_cast<double>(std::bit_cast<std::uint64_t>(operand) | kF64.quietBit());
  return std::isnan(operand) ? quiet : result;
}

template <class T>
T addFloats(T a, T b) {
  return preferringNan(b, a + b);
}

template <class T>
T subtractFloats(T a, T b) {
  return preferringNan(b, a - b);
}

template <class T>
T multiplyFloats(T a, T b) {
  return preferringNan(b, a * b);
}

template <class T>
T fmaFloats(T a, T b, T c) {
  return preferringNan(std::isnan(b) ? b : c, std::fma(a, b, c));
}

template <class T>
T divideFloats(T a, T b) {
  return canonical(a / b);
}

template <class T>
T squareRoot(T a) {
  return canonical(std::sqrt(a));
}

template <class T>
T absoluteFloat(T a) {
  return preferringNan(a, std::fabs(a));
}

template <class T>
T negateFloat(T a) {
  return preferringNan(a, -a);
}

template <class T>
T copySign(T sign, T magnitude) {
  return std::copysign(magnitude, sign);
}

// A NaN loses to a number, and -0 is below +0.
template <class T, bool IsMaximum>
T extremeOfFloats(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  // Masks, because GCC turns a chain of selections into many more instructions.
  const auto unlessNan = [](T value, Bits otherwise) {
    const auto bits = std::bit_cast<Bits>(value);
    return bits ^ ((bits ^ otherwise) & -Bits{std::isnan(value)});
  };
  const Bits first = unlessNan(a, std::bit_cast<Bits>(b)), second = unlessNan(b, first);
  // Floats are ordered as their bits are, unless both are negative.
  const Bits winner = IsMaximum ? std::max(first, second) : std::min(first, second);
  const Bits bothNegative = -Bits{(first & second) < 0};
  const auto result = std::bit_cast<T>(winner ^ ((first ^ second) & bothNegative));
  return preferringNan(result, result);
}

template <FloatFormat Format>
std::uint32_t flushedIn(std::uint32_t bits) {
  return Format.flushed(bits);
}

// Clamps to [+0, 1]. NaN gives +0.
template <class T>
T saturateFloat(T a) {
  const T positive = a > 0 ? a : 0;
  return positive < 1 ? positive : 1;
}

// To nearest needs the host to be in that mode.
template <class T, Rounding Mode>
T roundToIntegral(T a) {
  if constexpr (Mode == Rounding::Nearest) return preferringNan(a, std::nearbyint(a));
  if constexpr (Mode == Rounding::Down) return preferringNan(a, std::floor(a));
  if constexpr (Mode == Rounding::Up) return preferringNan(a, std::ceil(a));
  if constexpr (Mode == Rounding::Zero) return preferringNan(a, std::trunc(a));
}

}  // namespace ocelot::semantics
