// The approximate instructions that are more than one step of the special function unit, as the
// GPU's assembler expands them. Those on floats multiply as the host's floating-point mode says,
// like the functions of floating.h; those on bit patterns work in any mode.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "executive/semantics/approximate_unit.h"
#include "executive/semantics/floating.h"
#include "executive/semantics/half.h"

namespace ocelot::semantics {

template <auto Function>
float onUnit(float a) {
  return std::bit_cast<float>(Function(std::bit_cast<std::uint32_t>(a)));
}

// The unit flushes subnormals, so the forms without .ftz scale its operand and its result.
inline bool isBelowNormal(float a) { return std::fabs(a) < 0x1p-126F; }
inline float scaleForOperand(float a) { return isBelowNormal(a) ? 0x1p24F : 1; }
inline float scaleForOperandAndReciprocal(float a) {
  return std::fabs(a) > 0x1p126F ? 0.25F : scaleForOperand(a);
}

// A NaN from the unit is the GPU's one NaN, and scaling by the host leaves it so.
inline float approximateReciprocal(float a) {
  const float scale = scaleForOperandAndReciprocal(a);
  return onUnit<unit::reciprocal<kF32>>(a * scale) * scale;
}

inline float approximateReciprocalRoot(float a) {
  return onUnit<unit::reciprocalRoot<kF32>>(a * scaleForOperand(a)) *
         (isBelowNormal(a) ? 0x1p12F : 1);
}

inline float approximateRoot(float a) {
  return onUnit<unit::root>(a * scaleForOperand(a)) * (isBelowNormal(a) ? 0x1p-12F : 1);
}

inline float approximateLogarithm(float a) {
  return onUnit<unit::logarithm>(a * scaleForOperand(a)) - (isBelowNormal(a) ? 24.0F : 0);
}

inline float approximateExponential(float a) {
  const bool givesSubnormal = a < -126;
  const float result = onUnit<unit::exponential>(a * (givesSubnormal ? 0.5F : 1));
  return result * (givesSubnormal ? result : 1);
}

// div.full differs from div.approx only in having a quotient for divisors above 2^126. With .ftz
// the host must flush subnormals, so that scaling leaves them zero.
template <bool IsFull>
float approximateQuotient(float a, float b) {
  const float scale = IsFull ? scaleForOperandAndReciprocal(b) : scaleForOperand(b);
  return multiplyFloats(a * scale, onUnit<unit::reciprocal<kF32>>(b * scale));
}

template <auto Function>
std::uint64_t onUpperWord(std::uint64_t a) {
  return std::uint64_t{Function(static_cast<std::uint32_t>(a >> 32))} << 32;
}

// The unit's estimate, refined by one step of third order.
inline double refinedReciprocalRoot(double a) {
  const bool isSubnormal = a < std::numeric_limits<double>::min();
  const double scaled = a * (isSubnormal ? 0x1p54 : 1);
  const auto estimate = std::bit_cast<double>(
      onUpperWord<unit::reciprocalRoot<unit::kUpperWord>>(std::bit_cast<std::uint64_t>(scaled)));
  const double error = std::fma(-(estimate * estimate), scaled, 1);
  const double refined = std::fma(std::fma(error, 0.375, 0.5), estimate * error, estimate);
  const bool isExact = (a == 0) | (a == std::numeric_limits<double>::infinity());
  const double number = isExact ? estimate : refined * (isSubnormal ? 0x1p27 : 1);
  return preferringNan(a, a < 0 ? -std::numeric_limits<double>::quiet_NaN() : number);
}

// The unit computes a function of a half in single precision, and rounds toward zero, except that
// it overflows to infinity.
template <FloatFormat Format, auto Function>
std::uint32_t onHalf(std::uint32_t half) {
  const std::uint32_t bits = Function(std::bit_cast<std::uint32_t>(widen<Format>(half)));
  if constexpr (Format == kBF16) {
    return bits >> 16;
  } else {
    constexpr auto kFirstNormal = std::bit_cast<std::int32_t>(0x1p-14F);
    const unit::Single result(bits);
    const std::int32_t subnormal = unit::fixedPoint(std::min(result.magnitude, +kFirstNormal), 24);
    const std::int32_t excess = std::max(result.magnitude - kFirstNormal, 0) >> 13;
    const std::uint32_t number = (bits >> 16 & 0x8000) | std::min(subnormal + excess, 0x7c00);
    return choose(result.isNan(), 0x7fff, number);
  }
}

}  // namespace ocelot::semantics
