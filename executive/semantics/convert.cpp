#include "executive/semantics/convert.h"

#include <algorithm>
#include <bit>

#include "executive/semantics/integer.h"

namespace ocelot::semantics {
namespace {

using ptx::Type;
using Kind = Unpacked::Kind;

Unpacked unpackInteger(Type type, std::uint64_t bits) {
  const std::int64_t value = elementOf(bits, 0, ptx::bitsOf(type), ptx::isSigned(type));
  if (ptx::isSigned(type)) return {Kind::Finite, value < 0, 0, absolute(value)};
  return {Kind::Finite, false, 0, static_cast<std::uint64_t>(value)};
}

Unpacked unpackSource(const Conversion& how, std::uint64_t bits) {
  if (!ptx::isFloat(how.from)) return unpackInteger(how.from, bits);
  // The hardware's conversion to f16 has no way to flush its operand.
  const bool flushes = how.flush && how.from == Type::F32 && how.to != Type::F16;
  return unpack(formatOf(how.from), flushes ? kF32.flushed(bits) : bits);
}

Unpacked integralPart(const Unpacked& value, Rounding rounding) {
  if (value.kind != Kind::Finite || value.exponent >= 0) return value;
  return {Kind::Finite, value.negative, 0, roundToUnits(value, 0, rounding)};
}

std::uint64_t toInteger(const Conversion& how, const Unpacked& value) {
  const unsigned bits = ptx::bitsOf(how.to);
  const bool isSigned = ptx::isSigned(how.to);
  if (value.kind == Kind::Nan) {
    return elementOf(integerForNan(bits, how.from == Type::F64), 0, bits, isSigned);
  }
  const bool isHuge = value.kind == Kind::Infinite ||
                      static_cast<int>(std::bit_width(value.significand)) + value.exponent > 64;
  std::uint64_t magnitude = isHuge ? ~std::uint64_t{0} : value.significand << value.exponent;
  if (how.saturate || ptx::isFloat(how.from)) {
    const std::uint64_t largest = ~std::uint64_t{0} >> (64 - bits + isSigned);
    magnitude = std::min(magnitude, !value.negative ? largest : isSigned ? largest + 1 : 0);
  }
  return elementOf(value.negative ? -magnitude : magnitude, 0, bits, isSigned);
}

std::uint64_t toNan(const Conversion& how, const Unpacked& value) {
  const FloatFormat format = formatOf(how.to);
  if (how.from != Type::F64 && how.to != Type::F64) return format.nan();
  const bool losesPayload = how.flush && how.from == Type::F32;
  return pack(format, losesPayload ? unpack(kF32, kF32.nan()) : value, how.rounding);
}

std::uint64_t toFloat(const Conversion& how, const Unpacked& value) {
  const FloatFormat format = formatOf(how.to);
  if (value.kind == Kind::Nan) return how.saturate ? 0 : toNan(how, value);
  if (value.negative && (how.saturate || how.relu)) return 0;
  const std::uint64_t sign = value.negative ? format.sign() : 0;
  if (how.flush && how.to == Type::F32 && isTiny(format, value, how.rounding)) return sign;
  const std::uint64_t limit = how.saturate      ? format.one()
                              : how.staysFinite ? format.largest()
                                                : format.infinity();
  return sign | std::min(format.magnitude(pack(format, value, how.rounding)), limit);
}

// cvt.rna works on the bits, so a NaN keeps only what tf32 has room for.
std::uint64_t toTensorTiesAway(const Conversion& how, std::uint64_t bits) {
  const bool isFinite = kF32.magnitude(bits) < kF32.infinity();
  std::uint64_t result = (bits + (isFinite ? 1 << (kTF32Padding - 1) : 0)) >> kTF32Padding;
  if (how.staysFinite && kTF32.magnitude(result) >= kTF32.infinity()) --result;
  return result << kTF32Padding;
}

}  // namespace

FloatFormat formatOf(Type type) {
  switch (type) {
    case Type::E4M3:
    case Type::E4M3x2: return kE4M3;
    case Type::E5M2:
    case Type::E5M2x2: return kE5M2;
    case Type::F16:
    case Type::F16x2: return kF16;
    case Type::BF16:
    case Type::BF16x2: return kBF16;
    case Type::TF32: return kTF32;
    case Type::F64: return kF64;
    default: return kF32;
  }
}

std::uint64_t Conversion::operator()(std::uint64_t bits) const {
  if (tiesAway) return toTensorTiesAway(*this, bits);
  Unpacked value = unpackSource(*this, bits);
  if (toIntegral) value = integralPart(value, rounding);
  if (!ptx::isFloat(to)) return toInteger(*this, value);
  return toFloat(*this, value) << (to == Type::TF32 ? kTF32Padding : 0);
}

}  // namespace ocelot::semantics
