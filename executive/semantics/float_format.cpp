#include "executive/semantics/float_format.h"

#include <algorithm>
#include <bit>

namespace ocelot::semantics {
namespace {

// The exponent of the last place of a subnormal.
int smallestUnit(FloatFormat format) {
  return 1 - format.bias() - static_cast<int>(format.fractionBits);
}

// The exponent of the last place that `format` keeps of a value, were its exponent unbounded.
int unitOf(FloatFormat format, const Unpacked& value) {
  const int width = static_cast<int>(std::bit_width(value.significand));
  return value.exponent + width - 1 - static_cast<int>(format.fractionBits);
}

bool roundsOutward(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::Down : Rounding::Up);
}

std::uint64_t packMagnitude(FloatFormat format, const Unpacked& value, Rounding rounding) {
  if (value.kind == Unpacked::Kind::Nan) {
    return format.infinity() | format.quietBit() | value.significand >> (64 - format.fractionBits);
  }
  if (value.kind == Unpacked::Kind::Infinite) return format.infinity();
  if (value.significand == 0) return 0;

  const int unit = std::max(unitOf(format, value), smallestUnit(format));
  const std::uint64_t binade = std::min(unit - smallestUnit(format), 1 << format.exponentBits);
  // The implicit bit, and any carry out of the fraction, add themselves to the exponent.
  const std::uint64_t bits = (binade << format.fractionBits) + roundToUnits(value, unit, rounding);
  const bool mayOverflow = rounding == Rounding::Nearest || roundsOutward(rounding, value.negative);
  return std::min(bits, mayOverflow ? format.infinity() : format.largest());
}

}  // namespace

Unpacked unpack(FloatFormat format, std::uint64_t bits) {
  const bool negative = (bits & format.sign()) != 0;
  const std::uint64_t magnitude = format.magnitude(bits);
  const std::uint64_t fraction = magnitude & (format.smallestNormal() - 1);
  if (format.isNan(bits)) {
    return {Unpacked::Kind::Nan, negative, 0, fraction << (64 - format.fractionBits)};
  }
  if (magnitude == format.infinity()) return {Unpacked::Kind::Infinite, negative};
  const int field = static_cast<int>(magnitude >> format.fractionBits);
  if (field == 0) return {Unpacked::Kind::Finite, negative, smallestUnit(format), fraction};
  return {Unpacked::Kind::Finite, negative, smallestUnit(format) + field - 1,
          fraction | format.smallestNormal()};
}

std::uint64_t pack(FloatFormat format, const Unpacked& value, Rounding rounding) {
  return (value.negative ? format.sign() : 0) | packMagnitude(format, value, rounding);
}

std::uint64_t roundToUnits(const Unpacked& value, int unit, Rounding rounding) {
  if (value.significand == 0) return 0;
  const int dropped = unit - value.exponent;
  if (dropped <= 0) return value.significand << -dropped;

  constexpr std::uint64_t kHalfway = std::uint64_t{1} << 63;
  const std::uint64_t kept = dropped < 64 ? value.significand >> dropped : 0;
  const std::uint64_t rest = dropped <= 64 ? value.significand << (64 - dropped) : 1;
  if (rounding == Rounding::Nearest) return kept + (rest > kHalfway - (kept & 1));
  return kept + (rest != 0 && roundsOutward(rounding, value.negative));
}

bool isTiny(FloatFormat format, const Unpacked& value, Rounding rounding) {
  if (value.kind != Unpacked::Kind::Finite) return false;
  if (value.significand == 0) return true;
  const int unit = unitOf(format, value);
  const bool carries = roundToUnits(value, unit, rounding) == 2 * format.smallestNormal();
  return unit + carries < smallestUnit(format);
}

}  // namespace ocelot::semantics
