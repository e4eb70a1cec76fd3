// The meaning of cvt on one element.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "executive/semantics/float_format.h"
#include "ptx/type.h"

namespace ocelot::semantics {

// The format of each element of a floating-point type.
FloatFormat formatOf(ptx::Type type);

struct Conversion {
  ptx::Type to, from;  // A packed type stands for its element.
  Rounding rounding = Rounding::Nearest;
  bool toIntegral = false;  // .rni and the like
  bool tiesAway = false;    // .rna
  bool flush = false;       // .ftz
  bool saturate = false;    // .sat
  bool relu = false;
  bool staysFinite = false;  // .satfinite

  // Any conversion, exactly, in any floating-point mode. Bits above the source's are ignored. An
  // integer result is extended to 64 bits.
  std::uint64_t operator()(std::uint64_t bits) const;
};

// What NaN becomes in an integer of `bits`.
constexpr std::uint64_t integerForNan(unsigned bits, bool fromDouble) {
  return fromDouble || bits == 64 ? std::uint64_t{1} << (bits - 1) : 0;
}

// The common conversions from float or double to 32 or 64 bits, without branches.
template <class Integer, class Float>
Integer truncateToInteger(Float a) {
  using Limits = std::numeric_limits<Integer>;
  constexpr auto kLowest = static_cast<Float>(Limits::min());
  constexpr auto kBeyond = 2 * static_cast<Float>(Integer{1} << (Limits::digits - 1));
  constexpr auto kNan = static_cast<Integer>(integerForNan(8 * sizeof(Integer), sizeof a == 8));
  const Float raised = a > kLowest ? a : kLowest;
  const auto inRange = static_cast<Integer>(a < kBeyond ? raised : 0);
  return a >= kBeyond ? Limits::max() : std::isnan(a) ? kNan : inRange;
}

}  // namespace ocelot::semantics
