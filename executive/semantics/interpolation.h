// The quadratic interpolator of the GPU's special function unit. An operand's upper bits choose a
// segment, and the next 17 are the offset x into it. The value is C0 + C1 * x + C2 * square(x).
#pragma once

#include <cstddef>
#include <cstdint>

namespace ocelot::semantics {

inline constexpr unsigned kOffsetBits = 17;
inline constexpr std::uint32_t kOffsetMask = (1U << kOffsetBits) - 1;

// About x^2 / 2^19. The squarer leaves out every product of two bits that is worth under 2^18. That
// keeps the square of the upper 8 bits, and a triangle of their products with the next 7.
constexpr std::uint32_t truncatedSquare(std::uint32_t offset) {
  using Short = std::uint16_t;  // A vector holds twice as many of these.
  const auto bits = static_cast<Short>(offset >> 2);
  const Short upper = bits >> 7;
  // With every other bit of each factor, the columns that are left out carry into no column that is
  // kept, so a mask removes them.
  const Short upperEven = (bits >> 8) & 0x55, upperOdd = (bits >> 8) & 0x2a;
  const Short lowerEven = bits & 0x55, lowerOdd = bits & 0x2a;
  const Short triangle = (upperEven * lowerOdd & ~0x7f) + (upperOdd * lowerEven & ~0x7f) +
                         (upperEven * lowerEven & ~0x3f) + upperOdd * lowerOdd;
  const Short square = upper * upper;
  return static_cast<Short>((square >> 1) + (triangle >> 6));
}

// A fixed-point number, modulo 2^40.
struct Interpolated {
  std::uint32_t high;
  std::uint32_t lowByte;
};

// A segment is one word, so that a lane makes one load. From the top, it has the magnitudes of C2
// in 15 bits and of C1 in 17, and then C0 without its low byte, which all the segments share.
inline constexpr unsigned kSlopeBits = 17;

template <std::size_t Size>
struct InterpolationTable {
  std::int32_t slopeSign;
  std::int32_t curvatureSign;
  std::int32_t lowByte;
  std::uint64_t segments[Size];

  // `position` is the segment's index, followed by the offset.
  constexpr Interpolated at(std::uint32_t position) const {
    const std::uint32_t offset = position & kOffsetMask;
    const std::uint64_t segment = segments[std::uint64_t{position} >> kOffsetBits];
    const auto factors = static_cast<std::uint32_t>(segment >> 32);
    const std::uint32_t slope = factors & ((1U << kSlopeBits) - 1);
    const std::uint32_t curvature = factors >> kSlopeBits;
    const auto low =
        static_cast<std::int32_t>(lowByte + slopeSign * (slope * (offset & 0xff)) +
                                  curvatureSign * (curvature * truncatedSquare(offset)));
    return {static_cast<std::uint32_t>(segment) + slopeSign * (slope * (offset >> 8)) + (low >> 8),
            static_cast<std::uint32_t>(low & 0xff)};
  }
};

}  // namespace ocelot::semantics
