#include "executive/texture/format.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "executive/semantics/half.h"

namespace ocelot::texture {
namespace {

using semantics::kF16;
using semantics::kF32;

// Read from the hardware, one entry for each byte.
constexpr std::array<std::uint16_t, 256> kLinearFromSrgb{
    0x0000, 0x0d00, 0x1100, 0x1380, 0x1500, 0x1640, 0x1780, 0x1860, 0x1900, 0x19a0, 0x1a40, 0x1ae0,
    0x1b80, 0x1c20, 0x1c80, 0x1ce0, 0x1d50, 0x1dc0, 0x1e30, 0x1eb0, 0x1f30, 0x1fb0, 0x2018, 0x2060,
    0x20b0, 0x20f8, 0x2148, 0x21a0, 0x21f0, 0x2248, 0x22a8, 0x2300, 0x2360, 0x23d0, 0x2418, 0x2450,
    0x2488, 0x24c0, 0x24f8, 0x2530, 0x2570, 0x25b0, 0x25f0, 0x2630, 0x2670, 0x26b8, 0x2700, 0x2748,
    0x2790, 0x27e0, 0x2818, 0x2840, 0x2868, 0x2890, 0x28b8, 0x28e0, 0x2910, 0x2940, 0x2968, 0x2998,
    0x29c8, 0x29f8, 0x2a28, 0x2a60, 0x2a90, 0x2ac0, 0x2b00, 0x2b30, 0x2b60, 0x2ba0, 0x2bd0, 0x2c08,
    0x2c28, 0x2c40, 0x2c60, 0x2c80, 0x2ca0, 0x2cc0, 0x2ce0, 0x2d00, 0x2d20, 0x2d48, 0x2d68, 0x2d88,
    0x2db0, 0x2dd0, 0x2df8, 0x2e18, 0x2e40, 0x2e68, 0x2e88, 0x2eb0, 0x2ed8, 0x2f00, 0x2f28, 0x2f50,
    0x2f80, 0x2fa0, 0x2fd0, 0x3000, 0x3010, 0x3028, 0x3040, 0x3058, 0x3070, 0x3088, 0x30a0, 0x30b8,
    0x30d0, 0x30e8, 0x3100, 0x3118, 0x3130, 0x3148, 0x3160, 0x3180, 0x3198, 0x31b0, 0x31d0, 0x31e8,
    0x3200, 0x3220, 0x3238, 0x3258, 0x3270, 0x3290, 0x32b0, 0x32c8, 0x32e8, 0x3308, 0x3328, 0x3340,
    0x3360, 0x3380, 0x33a0, 0x33c0, 0x33e0, 0x3400, 0x3410, 0x3420, 0x3430, 0x3440, 0x3450, 0x3468,
    0x3478, 0x3488, 0x3498, 0x34a8, 0x34c0, 0x34d0, 0x34e0, 0x34f0, 0x3508, 0x3518, 0x3528, 0x3540,
    0x3550, 0x3568, 0x3578, 0x3590, 0x35a0, 0x35b0, 0x35c8, 0x35e0, 0x35f0, 0x3608, 0x3618, 0x3630,
    0x3640, 0x3658, 0x3670, 0x3688, 0x3698, 0x36b0, 0x36c8, 0x36d8, 0x36f0, 0x3708, 0x3720, 0x3738,
    0x3750, 0x3768, 0x3780, 0x3790, 0x37b0, 0x37c0, 0x37e0, 0x37f0, 0x3808, 0x3810, 0x3820, 0x3828,
    0x3838, 0x3848, 0x3850, 0x3860, 0x3868, 0x3878, 0x3888, 0x3890, 0x38a0, 0x38b0, 0x38b8, 0x38c8,
    0x38d8, 0x38e0, 0x38f0, 0x3900, 0x3908, 0x3918, 0x3928, 0x3938, 0x3948, 0x3950, 0x3960, 0x3970,
    0x3980, 0x3990, 0x3998, 0x39a8, 0x39b8, 0x39c8, 0x39d8, 0x39e8, 0x39f8, 0x3a08, 0x3a18, 0x3a28,
    0x3a38, 0x3a48, 0x3a58, 0x3a68, 0x3a78, 0x3a88, 0x3a98, 0x3aa8, 0x3ab8, 0x3ac8, 0x3ad8, 0x3ae8,
    0x3af8, 0x3b08, 0x3b18, 0x3b28, 0x3b40, 0x3b50, 0x3b60, 0x3b70, 0x3b80, 0x3b90, 0x3ba0, 0x3bb0,
    0x3bd0, 0x3be0, 0x3bf0, 0x3c00};

std::uint32_t widenHalf(std::uint32_t half) {
  return std::bit_cast<std::uint32_t>(semantics::widen<kF16>(half));
}

std::uint32_t decodeChannel(Channel channel, std::uint32_t stored) {
  switch (channel.encoding) {
    case Encoding::Unsigned: return stored;
    case Encoding::Signed: return channel.signExtend(stored);
    case Encoding::Float: return channel.bits == 32 ? stored : widenHalf(stored);
    case Encoding::UnsignedNormalized:
      return fractionBits(static_cast<std::int32_t>(stored), channel.mask());
    case Encoding::SignedNormalized:
      return fractionBits(channel.signExtend(stored), channel.mask() / 2);
    case Encoding::Srgb: break;
  }
  return widenHalf(linearFromSrgb(stored));
}

std::uint32_t truncateToHalf(std::uint32_t bits) {
  if (!kF32.isNan(bits)) {
    return semantics::pack(kF16, semantics::unpack(kF32, bits), semantics::Rounding::Zero);
  }
  return (bits >> 16 & kF16.sign()) | kF16.infinity() | std::max(bits >> 13 & 0x3ff, 1U);
}

double saturate(double value) { return value > 0 ? std::min(value, 1.0) : 0; }

// Scales [0, 1] to `bits` bits, by way of a fixed-point number with four more. The packed
// format's alpha is rounded exactly.
std::uint32_t quantize(double value, unsigned bits) {
  if (bits == 2) return static_cast<std::uint32_t>(std::lround(saturate(value) * 3));
  const auto fixed = static_cast<std::uint32_t>(saturate(value) * (16U << bits));
  return (fixed - (fixed >> bits) + 7) >> 4;
}

std::uint32_t srgbFromLinear(double value) {
  const double linear = saturate(value);
  const double curved =
      linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
  return static_cast<std::uint32_t>(std::lround(curved * 255));
}

std::uint32_t encodeChannel(Channel channel, std::uint32_t value) {
  const float real = std::bit_cast<float>(value);
  const auto largest = static_cast<std::int32_t>(channel.mask() / 2);
  switch (channel.encoding) {
    case Encoding::Unsigned: return std::min(value, channel.mask());
    case Encoding::Signed:
      return std::clamp(static_cast<std::int32_t>(value), -largest - 1, largest);
    case Encoding::Float: return channel.bits == 32 ? value : truncateToHalf(value);
    case Encoding::UnsignedNormalized: return quantize(real, channel.bits);
    case Encoding::SignedNormalized:
      return real < 0 ? -quantize(-real, channel.bits - 1) : quantize(real, channel.bits - 1);
    case Encoding::Srgb: break;
  }
  return srgbFromLinear(real);
}

}  // namespace

void Format::store(std::byte* place, const Texel& stored) const {
  if (bits == kPackedBits) {
    const std::uint32_t word = stored[0] | stored[1] << 10 | stored[2] << 20 | stored[3] << 30;
    std::memcpy(place, &word, sizeof word);
    return;
  }
  const std::size_t size = bits / 8;
  for (unsigned i = 0; i < channels; ++i) std::memcpy(place + i * size, &stored[i], size);
}

Texel Format::decode(const Texel& stored) const {
  if (bits == 32) return stored;
  if (bits == kPackedBits) {
    const auto colour = [&](unsigned i) {
      return decodeChannel(channel(i), stored[i] >> (16 - kPackedBits));
    };
    return {colour(0), colour(1), colour(2), decodeChannel(loaded().channel(3), stored[3])};
  }
  Texel values{};
  for (unsigned i = 0; i < channels; ++i) values[i] = decodeChannel(channel(i), stored[i]);
  return values;
}

void Format::decodeAll(unsigned index, std::span<std::uint32_t> values) const {
  const Channel stored = channel(index);
  if (bits == 32 || stored.encoding == Encoding::Unsigned) return;
  for (std::uint32_t& value : values) value = decodeChannel(stored, value);
}

Texel Format::encode(const Texel& values) const {
  Texel stored{};
  for (unsigned i = 0; i < channels; ++i) {
    stored[i] = encodeChannel(channel(i), values[i]) & channel(i).mask();
  }
  return stored;
}

Texel Format::encodeBorder(const Texel& colour) const {
  if (!isInteger()) return loaded().encode(colour);
  Texel stored{};
  for (unsigned i = 0; i < channels; ++i) stored[i] = colour[i] & channel(i).mask();
  return stored;
}

std::uint32_t linearFromSrgb(std::uint32_t stored) { return kLinearFromSrgb[stored]; }

}  // namespace ocelot::texture
