// The decoded form of a function: an array of handlers, each with the places of its operands.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ocelot/trace/basics.h"

namespace ocelot::emulated {

struct Op;
struct OpDetail;
struct Warp;

inline constexpr LaneMask kAllLanes = ~LaneMask{0};

// A byte offset in a frame's registers. There lies a row of 32 cells, a predicate's mask, or one
// cell for a value that is the same in all running lanes (a scalar).
using Slot = std::uint32_t;

// Every frame starts with a row in which a masked result is built, and then has its constants.
inline constexpr Slot kScratchRow = 0;
inline constexpr Slot kFirstConstant = kWarpSize * sizeof(std::uint64_t);

// How a register holds a T. Bits above a narrow T are extended on writing and ignored on reading.
template <class T>
using Cell = std::conditional_t<std::is_integral_v<T> && (sizeof(T) < 4), std::uint32_t, T>;

// Gives the op to run next, or null once the warp has stopped and set its `pc`. Hot handlers jump
// straight to the next op's handler instead; only backward branches must return.
using Handler = const Op* (*)(const Op* op, Warp& warp, std::byte* registers);

struct Op {
  Handler run = nullptr;
  std::array<Slot, 4> slots{};  // The first of the results, then the sources.
  // 0 if idle lanes have nothing to lose in the result, so that it can be written without a mask.
  LaneMask preserve = kAllLanes;
  std::int32_t immediate = 0;
  const OpDetail* detail = nullptr;
};

[[gnu::always_inline]] inline const Op* runNext(const Op* op, Warp& warp, std::byte* registers) {
  return op[1].run(op + 1, warp, registers);
}

template <class T>
[[gnu::always_inline]] inline T* at(std::byte* registers, Slot slot) {
  return reinterpret_cast<T*>(registers + slot);
}

// The set bits of a mask, for a range-based `for`.
struct EachLane {
  LaneMask lanes;

  EachLane begin() const { return *this; }
  EachLane end() const { return {0}; }
  unsigned operator*() const { return std::countr_zero(lanes); }
  void operator++() { lanes &= lanes - 1; }
  bool operator==(const EachLane&) const = default;
};

constexpr LaneMask laneBit(unsigned lane) { return LaneMask{1} << lane; }
constexpr bool hasLane(LaneMask lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }
constexpr unsigned firstLane(LaneMask lanes) { return std::countr_zero(lanes); }

}  // namespace ocelot::emulated
