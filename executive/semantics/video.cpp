#include "executive/semantics/video.h"

#include <algorithm>
#include <cstdlib>

#include "executive/semantics/bits.h"

namespace ocelot::semantics {
namespace {

using enum VideoOperation;

std::int64_t read(const VideoPart& part, std::uint64_t bits) {
  return elementOf(bits, part.index, part.bits, part.isSigned);
}

std::uint32_t merge(std::uint32_t value, unsigned index, unsigned bits, std::uint32_t into) {
  return insertField(value, into, fieldMask<std::uint32_t>(index * bits, bits));
}

std::int64_t apply(VideoOperation operation, std::int64_t a, std::int64_t b) {
  switch (operation) {
    case Equal: return a == b;
    case NotEqual: return a != b;
    case Less: return a < b;
    case LessOrEqual: return a <= b;
    case Greater: return a > b;
    case GreaterOrEqual: return a >= b;
    case Add: return static_cast<std::int64_t>(add<std::uint64_t>(a, b));
    case Subtract: return a - b;
    case Average: return (a + b + (a + b >= 0)) >> 1;
    case AbsoluteDifference: return std::abs(a - b);
    case Minimum: return std::min(a, b);
    case Maximum: return std::max(a, b);
    case ShiftLeft: return a << b;
    case ShiftRight: return a >> b;
    default: return a;
  }
}

// A shift keeps 34 bits and clamps them to a word, even if only a part of d is written.
std::int64_t shifted(const ScalarVideo& how, std::int64_t a, std::int64_t places) {
  const std::int64_t value =
      apply(how.operation, a, how.wraps ? places % 32 : std::min<std::int64_t>(places, 32));
  if (!how.saturates) return value;
  return static_cast<std::int32_t>(
      saturate(elementOf(value, 0, 34, true), 32, how.result.isSigned));
}

// A part has only an upper limit, which negative values exceed. An unsigned word has only a lower.
std::int64_t saturated(const VideoPart& result, std::int64_t value) {
  if (result.bits == 32) {
    return result.isSigned ? saturate(value, 32, true) : std::max<std::int64_t>(value, 0);
  }
  const std::int64_t largest = (1 << (result.bits - result.isSigned)) - 1;
  return value < 0 ? largest : std::min(value, largest);
}

std::int64_t primary(const ScalarVideo& how, std::int64_t a, std::int64_t b) {
  if (how.operation == ShiftLeft || how.operation == ShiftRight) return shifted(how, a, b);
  std::int64_t value = apply(how.operation, a, b);
  if (how.saturates) value = saturated(how.result, value);
  const bool keepsOnlyAWord = how.operation == Add || how.operation == Subtract;
  return keepsOnlyAWord ? static_cast<std::int32_t>(value) : value;
}

}  // namespace

std::uint32_t ScalarVideo::operator()(std::uint32_t a, std::uint32_t b, std::uint32_t c) const {
  const std::int64_t value = primary(*this, read(left, a), read(right, b));
  if (result.bits < 32) {
    const bool isUpperHalf = result.bits == 16 && result.index == 1;  // It takes the value's own.
    return merge(isUpperHalf ? value >> 16 : value, result.index, result.bits, c);
  }
  // An unsigned .min or .max takes a negative value for a large one.
  const bool isLarge = !result.isSigned && value < 0;
  if (isLarge && secondary == Minimum) return c;
  if (isLarge && secondary == Maximum) return value;
  return apply(secondary, value, read(result, c));
}

// All three operands count as signed words, whatever their types.
std::uint32_t VideoMultiplyAdd::operator()(std::uint32_t a, std::uint32_t b,
                                           std::uint32_t c) const {
  const std::int64_t product = multiplyWide<std::int32_t>(read(left, a), read(right, b));
  const std::int64_t addend = static_cast<std::int32_t>(c);
  const std::int64_t sum =
      (negatesProduct ? -product : product) + (negatesAddend ? -addend : addend) + addsOne;
  const bool isSigned = left.isSigned || right.isSigned || negatesProduct || negatesAddend;
  const auto scaled =
      isSigned ? sum >> shift : static_cast<std::int64_t>(std::uint64_t(sum) >> shift);
  return saturates ? saturate(scaled, 32, isSigned) : scaled;
}

std::uint32_t SimdVideo::operator()(std::uint32_t a, std::uint32_t b, std::uint32_t c) const {
  const std::uint64_t sources = std::uint64_t{b} << 32 | a;
  const unsigned bits = 32 / count;
  for (unsigned i = 0; i < count; ++i) {
    if ((written >> i & 1) == 0) continue;
    std::int64_t value = apply(operation, read(left[i], sources), read(right[i], sources));
    if (saturates) value = saturate(value, bits, isSigned);
    c = accumulates ? c + value : merge(value, i, bits, c);
  }
  return c;
}

}  // namespace ocelot::semantics
