// f16 and bf16 without branches, so that loops over these functions vectorise. `Format` is kF16 or
// kBF16. A value is in the low 16 bits of a word; the bits above are ignored, and zero in results.
// Widening and narrowing work in any floating-point mode; arithmetic needs the default one.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "executive/semantics/float_format.h"

namespace ocelot::semantics {

// Exact. A NaN keeps its sign and payload.
template <FloatFormat Format>
float widen(std::uint32_t half) {
  if constexpr (Format == kBF16) {
    return std::bit_cast<float>(half << 16);
  } else {
    constexpr std::int32_t kRebias = (kF32.bias() - kF16.bias()) << 23;
    const auto magnitude = static_cast<std::int32_t>(half & 0x7fff);
    const std::int32_t normal = (magnitude << 13) + (magnitude < 0x7c00 ? kRebias : 2 * kRebias);
    const auto subnormal = std::bit_cast<std::int32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    return std::bit_cast<float>((magnitude < 0x400 ? subnormal : normal) | (half & 0x8000) << 16);
  }
}

// Shifts right by 1 to 31 places, rounding to nearest even.
constexpr std::uint32_t shiftRounding(std::uint32_t bits, std::uint32_t places) {
  return (bits + (0x7fffffffU >> (32 - places)) + (bits >> places & 1)) >> places;
}

// Rounds to nearest even. Every NaN becomes 0x7fff.
template <FloatFormat Format>
std::uint32_t narrow(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const auto magnitude = static_cast<std::int32_t>(bits & 0x7fffffff);
  std::uint32_t half = 0;
  if constexpr (Format == kBF16) {
    half = shiftRounding(bits, 16);
  } else {
    // A subnormal result keeps the implicit bit, and is shifted further.
    constexpr int kFirstNormal = kF32.bias() - kF16.bias() + 1;
    const int exponent = std::min(magnitude >> 23, int{kFirstNormal});
    const int places = std::min(13 + kFirstNormal - exponent, 31);
    const std::uint32_t rounded = shiftRounding(magnitude - (exponent - 1) * (1 << 23), places);
    half = std::min(rounded, 0x7c00U) | (bits >> 16 & 0x8000);
  }
  return magnitude > 0x7f800000 ? 0x7fff : half;
}

// A float has over twice the precision of a half, so rounding a sum or product twice does no harm.
template <FloatFormat Format>
std::uint32_t addHalves(std::uint32_t a, std::uint32_t b) {
  return narrow<Format>(widen<Format>(a) + widen<Format>(b));
}

template <FloatFormat Format>
std::uint32_t subtractHalves(std::uint32_t a, std::uint32_t b) {
  return addHalves<Format>(a, b ^ 0x8000);
}

template <FloatFormat Format>
std::uint32_t multiplyHalves(std::uint32_t a, std::uint32_t b) {
  return narrow<Format>(widen<Format>(a) * widen<Format>(b));
}

// a * b + c, rounded to the neighbour with an odd last bit, which narrows as the exact value would.
template <FloatFormat Format>
float fmaToOdd(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  using Wide = std::conditional_t<Format == kF16, float, double>;  // It holds any product exactly.
  const Wide product = Wide{widen<Format>(a)} * widen<Format>(b);
  const Wide addend = widen<Format>(c);
  const Wide sum = product + addend;
  const Wide addendPart = sum - product;
  const Wide sumError = (product - (sum - addendPart)) + (addend - addendPart);
  const auto nearest = static_cast<float>(sum);
  const Wide error = (sum - nearest) + sumError;
  const Wide outward = sum < 0 ? -error : error;
  const auto bits = std::bit_cast<std::uint32_t>(nearest);
  return std::bit_cast<float>((bits - (outward < 0)) | (outward < 0) | (outward > 0));
}

template <FloatFormat Format>
std::uint32_t fmaHalves(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  return narrow<Format>(fmaToOdd<Format>(a, b, c));
}

// fma.ftz.f16. A result is flushed if, rounded with an unbounded exponent, it is not normal.
inline std::uint32_t fmaHalvesFlushing(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  constexpr float kRoundsToNormal = 0x1p-14F - 0x1p-26F;
  const float result = fmaToOdd<kF16>(kF16.flushed(a), kF16.flushed(b), kF16.flushed(c));
  const bool isTiny = (-kRoundsToNormal < result) & (result < kRoundsToNormal);
  return narrow<kF16>(result) & (isTiny ? 0x8000 : 0xffff);
}

template <FloatFormat Format>
std::uint32_t absoluteHalf(std::uint32_t a) {
  return Format.isNan(a) ? 0x7fff : a & 0x7fff;
}

template <FloatFormat Format>
std::uint32_t negateHalf(std::uint32_t a) {
  return Format.isNan(a) ? 0x7fff : (a ^ 0x8000) & 0xffff;
}

// .relu, for a result whose NaN is already 0x7fff.
constexpr std::uint32_t rectifyHalf(std::uint32_t a) { return (a & 0x8000) != 0 ? 0 : a & 0xffff; }

// Clamps to [+0, 1]. NaN gives +0.
constexpr std::uint32_t saturateHalf(std::uint32_t a) {
  return kF16.isNan(a) ? 0 : std::min<std::uint32_t>(rectifyHalf(a), kF16.one());
}

// fma.oob gives +0 if a factor is the NaN that tensor copies write for an element out of bounds.
constexpr std::uint32_t zeroIfOutOfBounds(std::uint32_t result, std::uint32_t a, std::uint32_t b) {
  return ((a & 0x7fff) == 0x7ff7 || (b & 0x7fff) == 0x7ff7) ? 0 : result & 0xffff;
}

// Orders values as numbers, with -0 below +0.
constexpr std::int32_t rankOfHalf(std::uint32_t half) {
  const auto top = static_cast<std::int32_t>(half << 16);
  return top ^ (top >> 31 & 0x7fffffff);
}

// A NaN loses to a number, and two give 0x7fff.
template <FloatFormat Format, bool IsMaximum>
std::uint32_t extremeOfHalves(std::uint32_t a, std::uint32_t b) {
  const bool bWins = (rankOfHalf(a) < rankOfHalf(b)) == IsMaximum;
  const std::uint32_t ifAIsNan = Format.isNan(b) ? 0x7fff : b;
  const std::uint32_t otherwise = (bWins & !Format.isNan(b)) ? b : a;
  return (Format.isNan(a) ? ifAIsNan : otherwise) & 0xffff;
}

template <FloatFormat Format>
std::uint32_t minimumOfHalves(std::uint32_t a, std::uint32_t b) {
  return extremeOfHalves<Format, false>(a, b);
}

template <FloatFormat Format>
std::uint32_t maximumOfHalves(std::uint32_t a, std::uint32_t b) {
  return extremeOfHalves<Format, true>(a, b);
}

// The x2 form of a function of halves, as in packed<addHalves<kF16>, uint32_t, uint32_t>.
template <auto Function, class... Words>
std::uint32_t packed(Words... words) {
  return (Function(words...) & 0xffff) | Function(words >> 16 ...) << 16;
}

}  // namespace ocelot::semantics
