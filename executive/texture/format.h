// How texels are stored, and what a kernel sees of one that is not filtered.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace ocelot::texture {

// Four channels: either their stored bits, or the 32-bit values that a kernel sees.
using Texel = std::array<std::uint32_t, 4>;

enum class Encoding : std::uint8_t {
  Unsigned,
  Signed,
  Float,
  UnsignedNormalized,
  SignedNormalized,
  Srgb,
};

struct Channel {
  Encoding encoding;
  unsigned bits;

  std::uint32_t mask() const { return ~std::uint32_t{0} >> (32 - bits); }
  std::int32_t signExtend(std::uint32_t stored) const {
    return static_cast<std::int32_t>(stored << (32 - bits)) >> (32 - bits);
  }
};

// Normalised channels are filtered with 16 bits. An unsigned one gets them by repeating its own.
constexpr std::uint32_t repeatBits(std::uint32_t stored, unsigned bits) {
  std::uint32_t wide = stored << (16 - bits);
  for (; bits < 16; bits *= 2) wide |= wide >> bits;
  return wide;
}

struct Format {
  static constexpr std::uint8_t kPackedBits = 10;  // Three such channels and one of two bits.

  Encoding encoding = Encoding::Unsigned;
  std::uint8_t bits = 8;
  std::uint8_t channels = 1;

  bool operator==(const Format&) const = default;

  std::uint32_t bytes() const { return bits == kPackedBits ? 4 : bits / 8U * channels; }
  bool isInteger() const { return encoding == Encoding::Unsigned || encoding == Encoding::Signed; }

  // The last of several channels is alpha, which is never sRGB.
  Channel channel(unsigned index) const {
    if (index == 0 || index + 1 != channels) return {encoding, bits};
    return {encoding == Encoding::Srgb ? Encoding::UnsignedNormalized : encoding,
            bits == kPackedBits ? 2U : bits};
  }

  // The format of what `load` gives: packed channels, and their border colour, have 16 bits there.
  Format loaded() const { return bits == kPackedBits ? Format{encoding, 16, channels} : *this; }

  Texel load(const std::byte* place) const {
    if (bits == 32) return loadAs<std::uint32_t>(place);
    if (bits == 16) return loadAs<std::uint16_t>(place);
    if (bits == 8) return loadAs<std::uint8_t>(place);
    std::uint32_t word = 0;
    std::memcpy(&word, place, sizeof word);
    const auto colour = [word](unsigned shift) {
      return repeatBits(word >> shift & 0x3ff, kPackedBits);
    };
    return {colour(0), colour(10), colour(20), repeatBits(word >> 30, 2)};
  }
  void store(std::byte* place, const Texel& stored) const;

  // Channels that the format lacks are 0.
  Texel decode(const Texel& stored) const;
  // The same for one channel of many texels, in place. Not for the packed format.
  void decodeAll(unsigned index, std::span<std::uint32_t> values) const;
  // What a formatted surface store writes: integers saturate, and halves are truncated.
  Texel encode(const Texel& values) const;
  // The same, except that an integer channel takes the low bits of the colour's floats.
  Texel encodeBorder(const Texel& colour) const;

 private:
  template <class T>
  Texel loadAs(const std::byte* place) const {
    const auto at = [place](std::size_t index) -> std::uint32_t {
      T value;
      std::memcpy(&value, place + index * sizeof value, sizeof value);
      return value;
    };
    if (channels == 1) return {at(0)};
    if (channels == 2) return {at(0), at(1)};
    return {at(0), at(1), at(2), at(3)};
  }
};

// The bits of a half. The hardware's table has eight significant bits, and is not rounded exactly.
std::uint32_t linearFromSrgb(std::uint32_t stored);

// The bits of the float that is nearest to a fraction.
inline std::uint32_t fractionBits(std::int32_t numerator, std::uint32_t denominator) {
  const float quotient = static_cast<float>(numerator) / static_cast<float>(denominator);
  return std::bit_cast<std::uint32_t>(quotient < -1 ? -1.0F : quotient);
}

}  // namespace ocelot::texture
