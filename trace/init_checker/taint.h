#pragma once

#include <bit>
#include <cstdint>

#include "ocelot/trace/basics.h"

namespace ocelot::trace::init {

// Names the read or the shuffle that brought an undefined value. See Origins.
using OriginId = std::uint32_t;
inline constexpr OriginId kNoOrigin = 0;

inline constexpr LaneMask kWholeWarp = ~LaneMask{0};

constexpr std::uint64_t lowBits(std::uint64_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

// Keeps those bytes in which every bit is set.
constexpr std::uint64_t wholeBytes(std::uint64_t bits) {
  bits &= bits >> 4;
  bits &= bits >> 2;
  return (bits & bits >> 1 & 0x0101'0101'0101'0101) * 0xff;
}

template <class Visit>
void forEachLane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

// What is undefined about one thread's value.
struct Taint {
  std::uint64_t bits = 0;
  OriginId origin = kNoOrigin;
  // Not a mere copy, as padding is, but a result: it must not reach the host.
  bool computed = false;

  explicit operator bool() const { return bits != 0; }
  Taint withBits(std::uint64_t other) const { return {other, origin, computed}; }
  Taint asResult() const { return {bits, origin, true}; }
  // The result of an operation in which any bit can change any other.
  Taint smeared() const { return bits != 0 ? Taint{~std::uint64_t{0}, origin, true} : Taint{}; }

  friend Taint operator|(const Taint& a, const Taint& b) {
    if (!a || !b) return a ? a : b;
    return (b.computed && !a.computed ? b : a).withBits(a.bits | b.bits);
  }
};

}  // namespace ocelot::trace::init
