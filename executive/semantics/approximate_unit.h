// What the H100's special function unit computes, on bit patterns and without branches. These
// functions work in any floating-point mode. Except in tanh, subnormals count as zeros.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "executive/semantics/approximate_reduction.h"
#include "executive/semantics/approximate_tables.h"
#include "executive/semantics/float_format.h"

namespace ocelot::semantics::unit {

// The unit sees only this much of an f64.
inline constexpr FloatFormat kUpperWord{11, 20};

// Signed, since only signed words compare in one vector instruction.
template <FloatFormat Format>
struct Fields {
  static constexpr auto kSmallest = static_cast<std::int32_t>(Format.smallestNormal());
  static constexpr auto kOne = static_cast<std::int32_t>(Format.one());
  static constexpr auto kInfinity = static_cast<std::int32_t>(Format.infinity());
  static constexpr auto kNan = static_cast<std::int32_t>(Format.nan());
  static constexpr unsigned kPadding = kF32.fractionBits - Format.fractionBits;

  std::int32_t sign, magnitude;

  constexpr explicit Fields(std::uint32_t bits)
      : sign(static_cast<std::int32_t>(bits) & ~kNan),
        magnitude(static_cast<std::int32_t>(bits) & kNan) {}

  constexpr std::int32_t exponentField() const { return magnitude & kInfinity; }
  constexpr std::uint32_t fraction() const { return (magnitude & (kSmallest - 1)) << kPadding; }
  constexpr bool isZero() const { return magnitude < kSmallest; }
  constexpr bool isNan() const { return magnitude > kInfinity; }

  constexpr std::uint32_t unlessNan(std::int32_t result) const {
    return choose(isNan(), kNan, result);
  }

  // The place of a root's operand, scaled by a power of four to between 1 and 4.
  constexpr std::uint32_t rootPosition() const {
    return ((magnitude ^ kSmallest) & (2 * kSmallest - 1)) << kPadding;
  }

  // For a function that has no value below zero.
  constexpr std::uint32_t byClass(std::int32_t ofZero, std::int32_t ofNormal,
                                  std::int32_t ofInfinity) const {
    const std::int32_t positive = choose(magnitude == kInfinity, ofInfinity, ofNormal);
    return choose(isZero(), ofZero, choose(isNan() | (sign < 0), kNan, positive));
  }
};

using Single = Fields<kF32>;

// (high * 2^19 + low) / 2^fractionBits as an f32, rounded toward zero. `high` is at most 2^24.
constexpr std::int32_t truncatedSingle(std::int32_t high, std::int32_t low,
                                       std::int32_t fractionBits) {
  const auto ofHigh = std::bit_cast<std::int32_t>(static_cast<float>(high));
  const auto ofLow = std::bit_cast<std::int32_t>(static_cast<float>(low));
  const std::int32_t ofBoth = ofHigh + (19 << 23) + (low << 4 >> (((ofHigh >> 23) - 127) & 31));
  return std::max(choose(high == 0, ofLow, ofBoth) - (fractionBits << 23), 0);
}

constexpr std::int32_t truncatedSingle(Interpolated value, std::int32_t fractionBits) {
  return truncatedSingle(value.high >> 11, (value.high & 0x7ff) << 8 | value.lowByte, fractionBits);
}

// The fraction of a value from 1/2 to 1, which has 40 bits. That of 1 carries into the exponent.
template <FloatFormat Format>
constexpr std::int32_t fractionAboveHalf(Interpolated value) {
  return (value.high ^ 0x80000000) >> (8 + Fields<Format>::kPadding);
}

template <FloatFormat Format>
constexpr std::uint32_t reciprocal(std::uint32_t bits) {
  using In = Fields<Format>;
  const In a(bits);
  const std::int32_t result = 2 * In::kOne - In::kSmallest - a.exponentField() +
                              fractionAboveHalf<Format>(kReciprocalTable.at(a.fraction() << 1));
  const std::int32_t flushed = result & maskIf(result >= In::kSmallest);
  return a.unlessNan(a.sign | choose(a.isZero(), In::kInfinity, flushed));
}

template <FloatFormat Format>
constexpr std::uint32_t reciprocalRoot(std::uint32_t bits) {
  using In = Fields<Format>;
  const In a(bits);
  const std::uint32_t position = a.rootPosition();
  const std::int32_t interpolated = fractionAboveHalf<Format>(kReciprocalRootTable.at(position));
  const std::int32_t halfExponent = (a.magnitude - In::kOne) >> 1 & -In::kSmallest;
  // The table is one unit short at a power of four, where the unit's result is exact.
  const std::int32_t result =
      In::kOne - In::kSmallest - halfExponent + interpolated + (position == 0);
  return a.byClass(a.sign | In::kInfinity, result, 0);
}

constexpr std::uint32_t root(std::uint32_t bits) {
  const Single a(bits);
  const std::int32_t halfExponent = (a.magnitude - Single::kOne) >> 1 & -Single::kSmallest;
  const std::int32_t fraction = kRootTable.at(a.rootPosition()).high >> 9;
  return a.byClass(a.sign, Single::kOne + halfExponent + fraction, Single::kInfinity);
}

// The exponent and the interpolated value are added with 36 fraction bits. The unit negates by
// inverting, here and elsewhere.
constexpr std::uint32_t logarithm(std::uint32_t bits) {
  const Single a(bits);
  const Interpolated value = kLogarithmTable.at(a.fraction());
  const std::int32_t high = ((a.exponentField() - Single::kOne) >> 6) + (value.high >> 13);
  const std::int32_t low = (value.high & 0x1fff) << 6 | value.lowByte >> 2;
  const std::int32_t negative = high >> 31;
  const std::int32_t result =
      (high & ~Single::kNan) | truncatedSingle(high ^ negative, (low ^ negative) & 0x7ffff, 36);
  return a.byClass(~Single::kNan | Single::kInfinity, result & maskIf(a.magnitude != Single::kOne),
                   Single::kInfinity);
}

// A magnitude times 2^fractionBits, rounded toward zero. That must be below 2^31.
constexpr std::int32_t fixedPoint(std::int32_t magnitude, std::int32_t fractionBits) {
  return static_cast<std::int32_t>(std::bit_cast<float>(magnitude + (fractionBits << 23)));
}

constexpr std::uint32_t exponential(std::uint32_t bits) {
  constexpr auto kOutOfRange = std::bit_cast<std::int32_t>(128.0F);
  const Single a(bits);
  const std::int32_t fixed = fixedPoint(std::min(a.magnitude, std::int32_t{kOutOfRange}), 23);
  const std::int32_t negative = a.sign >> 31;
  const std::int32_t power = (fixed ^ negative) - (negative & maskIf((fixed & 0x7fffff) == 0));
  const std::int32_t significand = kExponentialTable.at(power & 0x7fffff).high >> 7;
  const std::int32_t result = Single::kOne - Single::kSmallest + (power & ~0x7fffff) + significand;
  return a.unlessNan(result & maskIf(result >= Single::kSmallest));
}

template <bool IsCosine>
std::uint32_t sinusoid(std::uint32_t bits) {
  const Single a(bits);
  const std::uint32_t phase = phaseOf(a.magnitude) + (IsCosine ? kQuarterTurn : 0);
  const std::uint32_t mirrored = phase ^ maskIf((phase & kQuarterTurn) != 0);
  const std::int32_t sign = (IsCosine ? 0 : a.sign) ^ (phase << 7 & 0x80000000);
  const std::int32_t result = sign | truncatedSingle(kSineTable.at(mirrored % kQuarterTurn), 37);
  return choose(a.magnitude >= Single::kInfinity, Single::kNan, result);
}

constexpr std::uint32_t hyperbolicTangent(std::uint32_t bits) {
  const Single a(bits);
  const std::uint32_t position = tanhPosition(a.magnitude) & maskIf(a.magnitude < kTanhEnd);
  const std::int32_t interpolated =
      truncatedSingle(kTanhTable.at(position), tanhFractionBits(a.magnitude));
  const std::int32_t belowOne = choose(a.magnitude < kTanhFirst, a.magnitude, interpolated);
  return a.unlessNan(a.sign | choose(a.magnitude < kTanhEnd, belowOne, Single::kOne));
}

}  // namespace ocelot::semantics::unit
