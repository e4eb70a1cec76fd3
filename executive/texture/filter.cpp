#include "executive/texture/filter.h"

#include <algorithm>
#include <bit>

#include "executive/semantics/half.h"

namespace ocelot::texture {
namespace {

using semantics::FloatFormat;
using semantics::kF16;
using semantics::kF32;

struct FloatRule {
  FloatFormat format;
  int keptBits;  // Of the largest texel in a quad. The others are cut off at the same place.
};

constexpr FloatRule kSingleRule{kF32, kSingleKeptBits}, kHalfRule{kF16, 15}, kSrgbRule{kF16, 8};

struct FloatTap {
  std::uint32_t value;
  std::uint32_t scale = value;  // Its exponent is the one that the texel counts as having.
};

// A weighted sum of floats. Each quad is summed exactly in fixed point, and then added to a total
// whose exponent moves in steps of four bits.
template <FloatRule Rule>
class FloatSum {
 public:
  void add(const Quad& quad, const std::array<FloatTap, 4>& taps) {
    int top = 1;
    for (unsigned i = 0; i < 4; ++i) {
      if ((quad.involved >> i & 1) == 0) continue;
      if (kFormat.magnitude(taps[i].value) >= kInfinity) addSpecial(taps[i].value);
      commonSign_ &= taps[i].value;
      top = std::max(top, quad.weights[i] != 0 ? exponentOf(taps[i].scale) : 0);
    }
    std::int64_t sum = 0;
    for (unsigned i = 0; i < 4; ++i) sum += aligned(taps[i].value, top) * quad.weights[i];
    accumulate(sum << (top & 3), top & ~3);
  }

  std::uint32_t result() const {
    if (special_ != 0) return special_;
    if (total_ == 0) return commonSign_;
    return total_ < 0 ? kSign | rounded(-total_) : rounded(total_);
  }

 private:
  static constexpr FloatFormat kFormat = Rule.format;
  static constexpr bool kFlushes = kFormat == kF32;
  static constexpr int kPrecision = kFormat.fractionBits + 1, kMostGuardBits = 4;
  static constexpr int kGuardBits = Rule.keptBits - kPrecision;
  static constexpr std::uint32_t kSign = kFormat.sign(), kInfinity = kFormat.infinity();
  static constexpr std::uint32_t kImplicitBit = kFormat.smallestNormal();

  static int exponentOf(std::uint32_t value) {
    return static_cast<int>(kFormat.magnitude(value) >> kFormat.fractionBits);
  }

  static std::int64_t aligned(std::uint32_t value, int top) {
    const int exponent = exponentOf(value);
    const std::uint32_t fraction = value & (kImplicitBit - 1);
    const std::uint32_t subnormal = kFlushes ? 0 : fraction * 2;
    const std::uint32_t significand = exponent != 0 ? fraction | kImplicitBit : subnormal;
    const std::int64_t magnitude = significand << kMostGuardBits >>
                                   std::clamp(top - exponent + kMostGuardBits - kGuardBits, 0, 31);
    return (value & kSign) != 0 ? -magnitude : magnitude;
  }

  void addSpecial(std::uint32_t value) {
    const bool agrees = special_ == 0 || special_ == value;
    special_ = agrees && !kFormat.isNan(value) ? value : kFormat.nan();
  }

  void accumulate(std::int64_t sum, int exponent) {
    const int common = std::max(exponent, exponent_);
    total_ =
        (total_ >> std::min(common - exponent_, 63)) + (sum >> std::min(common - exponent, 63));
    exponent_ = common;
  }

  // Ties go away from zero.
  std::uint32_t rounded(std::uint64_t magnitude) const {
    int places = static_cast<int>(std::bit_width(magnitude)) - kPrecision;
    int exponent = exponent_ + places - kGuardBits - static_cast<int>(kFractionBits);
    if (!kFlushes && exponent < 1) {
      places += 1 - exponent;
      exponent = 1;
    }
    const std::uint64_t doubled =
        places > 0 ? magnitude >> (places - 1) : magnitude << (1 - places);
    const std::int64_t bits =
        (exponent - 1) * std::int64_t{kImplicitBit} + static_cast<std::int64_t>((doubled + 1) / 2);
    return kFlushes && bits < kImplicitBit ? 0 : static_cast<std::uint32_t>(bits);
  }

  std::int64_t total_ = 0;
  int exponent_ = 0;
  std::uint32_t commonSign_ = kSign;
  std::uint32_t special_ = 0;  // An infinity or NaN.
};

constexpr auto kAsStored = [](std::uint32_t stored) { return stored; };
constexpr auto kFloatTap = [](std::uint32_t stored) { return FloatTap{stored}; };

// Eight entries of the table share an exponent.
FloatTap srgbTap(std::uint32_t stored) {
  return {linearFromSrgb(stored), linearFromSrgb(stored | 7)};
}

template <FloatRule Rule, class Convert>
std::uint32_t filterFloats(std::span<const Quad> quads, unsigned index, Convert convert) {
  FloatSum<Rule> sum;
  for (const Quad& quad : quads) {
    const auto& texels = quad.texels;
    sum.add(quad, {convert(texels[0][index]), convert(texels[1][index]), convert(texels[2][index]),
                   convert(texels[3][index])});
  }
  if constexpr (Rule.format == kF32) return sum.result();
  return std::bit_cast<std::uint32_t>(semantics::widen<kF16>(sum.result()));
}

template <class Convert>
std::int64_t sumIntegers(std::span<const Quad> quads, unsigned index, Convert convert) {
  std::int64_t sum = 0;
  for (const Quad& quad : quads) {
    for (unsigned i = 0; i < 4; ++i) {
      sum += std::int64_t{quad.weights[i]} * convert(quad.texels[i][index]);
    }
  }
  return sum;
}

std::int32_t roundSum(std::int64_t sum) {
  return static_cast<std::int32_t>((sum + kOne / 2) >> kFractionBits);
}

std::uint32_t wholeNumber(std::int64_t sum, Channel channel) {
  return static_cast<std::uint32_t>(channel.bits == 32 ? sum >> kFractionBits : roundSum(sum));
}

// Signed bytes are scaled after the sum, by nearly 32767 / (127 * 256).
std::int32_t scaleSignedBytes(std::int64_t sum) {
  return static_cast<std::int32_t>(sum + (((sum >> 4) + (sum >> 12) + 4) >> 3));
}

std::uint32_t filterChannel(Channel channel, std::span<const Quad> quads, unsigned index) {
  const auto withSign = [channel](std::uint32_t stored) { return channel.signExtend(stored); };
  const auto repeated = [channel](std::uint32_t stored) {
    return repeatBits(stored, channel.bits);
  };
  switch (channel.encoding) {
    case Encoding::Float:
      return channel.bits == 32 ? filterFloats<kSingleRule>(quads, index, kFloatTap)
                                : filterFloats<kHalfRule>(quads, index, kFloatTap);
    case Encoding::Srgb: return filterFloats<kSrgbRule>(quads, index, srgbTap);
    case Encoding::Unsigned: return wholeNumber(sumIntegers(quads, index, kAsStored), channel);
    case Encoding::Signed: return wholeNumber(sumIntegers(quads, index, withSign), channel);
    case Encoding::UnsignedNormalized:
      return fractionBits(roundSum(sumIntegers(quads, index, repeated)), 0xffff);
    case Encoding::SignedNormalized: break;
  }
  const std::int64_t sum = sumIntegers(quads, index, withSign);
  return fractionBits(channel.bits == 8 ? scaleSignedBytes(sum) : roundSum(sum), 0x7fff);
}

}  // namespace

Texel filter(Format format, std::span<const Quad> quads) {
  Texel result{};
  for (unsigned i = 0; i < format.channels; ++i) {
    result[i] = filterChannel(format.loaded().channel(i), quads, i);
  }
  return result;
}

}  // namespace ocelot::texture
