// Logic, shifts and bit fields on one lane, in 32 or 64 bits.
#pragma once

#include <bit>
#include <cstdint>

#include "executive/semantics/integer.h"

namespace ocelot::semantics {

// What a search for a bit gives if there is none.
inline constexpr std::uint32_t kNoBit = ~std::uint32_t{0};

template <class T>
T bitwiseAnd(T a, T b) {
  return a & b;
}

template <class T>
T bitwiseOr(T a, T b) {
  return a | b;
}

template <class T>
T bitwiseXor(T a, T b) {
  return a ^ b;
}

// A shift by the width or more moves every bit out.
template <class T>
T shiftLeft(T a, std::uint32_t places) {
  return (a << places % kBitsIn<T>)&-T(places < kBitsIn<T>);
}

template <class T>
T shiftRight(T a, std::uint32_t places) {
  if constexpr (std::is_signed_v<T>) {
    return a >> minimum(places, kBitsIn<T> - 1);
  } else {
    return (a >> places % kBitsIn<T>)&-T(places < kBitsIn<T>);
  }
}

// The upper word of high:low shifted left, or the lower word of it shifted right.
template <bool IsLeft, bool Clamps>
std::uint32_t funnelShift(std::uint32_t low, std::uint32_t high, std::uint32_t places) {
  places = Clamps ? minimum(places, 32U) : places % 32;
  const std::uint32_t left = IsLeft ? places : 32 - places;
  return shiftLeft(high, left) | shiftRight(low, 32 - left);
}

// Each of the selector's four low nibbles picks a byte of high:low, or (from 8) only its sign.
inline std::uint32_t permute(std::uint32_t low, std::uint32_t high, std::uint32_t selector) {
  std::uint32_t result = 0;
  for (unsigned i = 0; i < 4; ++i, selector >>= 4) {
    const auto top =
        static_cast<std::int32_t>(((selector & 4) != 0 ? high : low) << (24 - 8 * (selector & 3)));
    result |= (((selector & 8) != 0 ? top >> 31 : top >> 24) & 0xffU) << 8 * i;
  }
  return result;
}

template <class Whole, class Part>
Whole joined(Part low, Part high) {
  return static_cast<Whole>(Whole{low} | Whole{high} << (8 * sizeof(Part)));
}

template <class Whole, class Part, unsigned Index>
Part partOf(Whole whole) {
  return static_cast<Part>(whole >> (Index * 8 * sizeof(Part)));
}

template <class T>
std::uint32_t countOnes(T a) {
  return std::popcount(a);
}

template <class T>
std::uint32_t countLeadingZeros(T a) {
  return std::countl_zero(a);
}

template <class T>
T reverseBits(T a) {
  const auto swapGroups = [&a](unsigned size) {
    const T lower = T(-1) / ((T{1} << size) + 1);
    a = (a & lower) << size | (a >> size & lower);
  };
  for (const unsigned size : {1, 2, 4, 8, 16}) swapGroups(size);
  if constexpr (kBitsIn<T> == 64) swapGroups(32);
  return a;
}

// The highest set bit: its position, or its distance from the top.
template <class T, bool FromTop>
std::uint32_t findHighestBit(T a) {
  const std::uint32_t zeros = countLeadingZeros(a);
  return a == 0 ? kNoBit : FromTop ? zeros : kBitsIn<T> - 1 - zeros;
}

// Counts set bits from `base`, upward if `offset` is positive, and gives the position of the last.
inline std::uint32_t findNthBit(std::uint32_t mask, std::uint32_t base, std::int32_t offset) {
  if (offset == 0) return (shiftRight(mask, base) & 1) != 0 ? base : kNoBit;
  std::uint32_t wanted = absolute(offset);
  for (std::uint32_t position = base; position < 32; position += offset > 0 ? 1 : -1) {
    if ((mask >> position & 1) != 0 && --wanted == 0) return position;
  }
  return kNoBit;
}

template <class T>
T fieldMask(std::uint32_t position, std::uint32_t length) {
  return shiftLeft<T>(~shiftLeft(T(-1), length), position);
}

// The field is extended as T is. Bits beyond the top of `a` are, too.
template <class T>
T extractField(T a, std::uint32_t position, std::uint32_t length) {
  const std::uint32_t unused = kBitsIn<T> - minimum(length, kBitsIn<T>);
  return shiftRight<T>(shiftLeft<Unsigned<T>>(shiftRight(a, position), unused), unused);
}

// Puts the low bits of `field` where `mask`, one run of ones, is.
template <class T>
T insertField(T field, T into, T mask) {
  const T lowestBit = mask & -mask;
  return (into & ~mask) | (field * lowestBit & mask);
}

}  // namespace ocelot::semantics
