// Every floating-point format is unpacked to one form and rounded by one routine. This is the exact
// and general path, and it does not depend on the host's floating-point mode.
#pragma once

#include <cstdint>

#include "executive/semantics/rounding.h"

namespace ocelot::semantics {

// A value's bits are its sign, exponent and fraction, with the fraction lowest.
struct FloatFormat {
  unsigned exponentBits;
  unsigned fractionBits;
  bool hasInfinity = true;  // If not, the top exponent holds numbers too, and one NaN.

  bool operator==(const FloatFormat&) const = default;

  constexpr unsigned bits() const { return 1 + exponentBits + fractionBits; }
  constexpr int bias() const { return (1 << (exponentBits - 1)) - 1; }
  constexpr std::uint64_t sign() const { return std::uint64_t{1} << (bits() - 1); }
  constexpr std::uint64_t smallestNormal() const { return std::uint64_t{1} << fractionBits; }
  constexpr std::uint64_t one() const { return bias() * smallestNormal(); }
  constexpr std::uint64_t quietBit() const { return smallestNormal() / 2; }
  // The NaN that the GPU's arithmetic returns, except in double precision. Also a magnitude's mask.
  constexpr std::uint64_t nan() const { return sign() - 1; }
  // What an overflow gives: NaN in a format with no infinity.
  constexpr std::uint64_t infinity() const {
    return hasInfinity ? sign() - smallestNormal() : nan();
  }
  constexpr std::uint64_t largest() const { return infinity() - 1; }

  // These ignore any bits above the format's.
  template <class Bits>
  constexpr Bits magnitude(Bits value) const {
    return value & static_cast<Bits>(nan());
  }
  template <class Bits>
  constexpr bool isNan(Bits value) const {
    return magnitude(value) > static_cast<Bits>(hasInfinity ? infinity() : largest());
  }
  // A subnormal becomes the zero of its sign.
  template <class Bits>
  constexpr Bits flushed(Bits value) const {
    const bool isTiny = magnitude(value) < static_cast<Bits>(smallestNormal());
    return isTiny ? value & static_cast<Bits>(sign()) : value;
  }
};

inline constexpr FloatFormat kE4M3{4, 3, false};
inline constexpr FloatFormat kE5M2{5, 2};
inline constexpr FloatFormat kF16{5, 10};
inline constexpr FloatFormat kBF16{8, 7};
inline constexpr FloatFormat kTF32{8, 10};  // A register holds it above kTF32Padding unused bits.
inline constexpr FloatFormat kF32{8, 23};
inline constexpr FloatFormat kF64{11, 52};
inline constexpr unsigned kTF32Padding = kF32.bits() - kTF32.bits();

// A finite value is significand * 2^exponent. A NaN's significand is its fraction, at the top.
struct Unpacked {
  enum class Kind : std::uint8_t { Finite, Infinite, Nan };

  Kind kind = Kind::Finite;
  bool negative = false;
  int exponent = 0;
  std::uint64_t significand = 0;
};

// The significand is the fraction, with the implicit bit unless the value is subnormal.
Unpacked unpack(FloatFormat format, std::uint64_t bits);

// Rounds as IEEE 754 does. A NaN keeps its sign and the top of its payload, and is made quiet.
std::uint64_t pack(FloatFormat format, const Unpacked& value, Rounding rounding);

// The magnitude of a finite value, rounded to a multiple of 2^unit and counted in those units.
// That count must fit in 64 bits.
std::uint64_t roundToUnits(const Unpacked& value, int unit, Rounding rounding);

// Whether .ftz flushes a result: rounded with an unbounded exponent, it is below every normal.
bool isTiny(FloatFormat format, const Unpacked& value, Rounding rounding);

}  // namespace ocelot::semantics
