// How the special function unit finds an f32's place in the tables of sine and tanh.
#pragma once

#include <bit>
#include <cstdint>

#include "executive/semantics/bits.h"
#include "executive/semantics/interpolation.h"

namespace ocelot::semantics {

// These stand in for ?:, with which GCC makes a table's load conditional and cannot vectorise it.
constexpr std::int32_t maskIf(bool condition) { return -static_cast<std::int32_t>(condition); }
constexpr std::int32_t choose(bool condition, std::int32_t ifTrue, std::int32_t ifFalse) {
  return ifFalse ^ ((ifTrue ^ ifFalse) & maskIf(condition));
}

inline constexpr std::uint32_t kQuarterTurn = 1U << 23;

// An angle's magnitude in units of 2^-25 turns, modulo 2^32. The GPU multiplies by 1 / 2pi in
// single precision, rounding toward zero, and then drops the bits below that unit.
inline std::uint32_t phaseOf(std::uint32_t magnitude) {
  constexpr std::uint64_t kTurnsPerRadian = 0xa2f983;  // In units of 2^-26.
  const std::uint32_t significand = (magnitude & 0x7fffff) | 0x800000;
  const auto product = static_cast<std::uint32_t>(significand * kTurnsPerRadian >> 23);
  const std::uint32_t rounded = product & ~(product >> 24);
  const std::uint32_t places = (magnitude >> 23) - 128;
  return shiftLeft(rounded, places) | shiftRight(rounded, -places);
}

// tanh is interpolated from 2^-8 up to 8, with more segments where it bends more.
inline constexpr std::int32_t kTanhFirst = std::bit_cast<std::int32_t>(0x1p-8F);
inline constexpr std::int32_t kTanhEnd = std::bit_cast<std::int32_t>(8.0F);

constexpr std::uint32_t tanhPosition(std::int32_t magnitude) {
  // Each power of two in the range has 2^segmentBits segments.
  const auto part = [magnitude](float from, float to, unsigned segmentBits) {
    const auto first = std::bit_cast<std::int32_t>(from), end = std::bit_cast<std::int32_t>(to);
    const std::int32_t excess = (magnitude - first) & maskIf(magnitude > first);
    return choose(magnitude < end, excess, end - first) >> (23 - kOffsetBits - segmentBits);
  };
  return part(0x1p-8F, 0x1p-5F, 0) + part(0x1p-5F, 0x1p-3F, 1) + part(0x1p-3F, 1, 2) +
         part(1, 2, 3) + part(2, 4, 4) + part(4, 8, 3);
}

// The unit of the interpolated value, chosen so that the coefficients fit their fields.
constexpr std::int32_t tanhFractionBits(std::int32_t magnitude) {
  const bool isCoarse = (magnitude >= std::bit_cast<std::int32_t>(0.25F)) &
                        (magnitude < std::bit_cast<std::int32_t>(2.0F));
  return choose(isCoarse, 37, 39);
}

}  // namespace ocelot::semantics
