// Builds one function for each SIMD level. The level is an attribute of that function alone, into
// which its callees are inlined, so no shared inline function is ever compiled for a newer CPU.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "executive/emulated/machine/op.h"

#define OCELOT_AVX2 "avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt"
#ifdef __clang__
#define OCELOT_AVX512 OCELOT_AVX2 ",avx512f,avx512bw,avx512dq,avx512vl,avx512cd"
#define OCELOT_INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#else
#define OCELOT_AVX512 \
  OCELOT_AVX2 ",avx512f,avx512bw,avx512dq,avx512vl,avx512cd,prefer-vector-width=512"
#define OCELOT_INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

namespace ocelot::emulated {

enum class SimdLevel : std::uint8_t { Baseline, Avx2, Avx512 };

// The best that the CPU has, or the one that OCELOT_SIMD names. Throws Error if that is unknown or
// more than the CPU has.
SimdLevel simdLevel();

template <auto Function>
struct Multiversioned;

template <class Result, class... Arguments, Result (*Function)(Arguments...)>
struct Multiversioned<Function> {
  [[gnu::flatten]] static Result baseline(Arguments... arguments) { return Function(arguments...); }
  [[gnu::flatten, gnu::target(OCELOT_AVX2)]] static Result avx2(Arguments... arguments) {
    return Function(arguments...);
  }
  [[gnu::flatten, gnu::target(OCELOT_AVX512)]] static Result avx512(Arguments... arguments) {
    return Function(arguments...);
  }
};

// `Function` compiled for this CPU, or where that has AVX2, `WithAvx2`.
template <auto Function, auto WithAvx2 = Function>
decltype(Function) forThisCpu() {
  switch (simdLevel()) {
    case SimdLevel::Avx512: return Multiversioned<WithAvx2>::avx512;
    case SimdLevel::Avx2: return Multiversioned<WithAvx2>::avx2;
    default: return Multiversioned<Function>::baseline;
  }
}

// Testing a mask against this table vectorises on every level; shifting it by the lane does not.
template <class T>
alignas(64) inline constexpr auto kLaneBits = [] {
  std::array<T, kWarpSize> bits{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) bits[lane] = laneBit(lane);
  return bits;
}();

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

// The lanes whose cells have the sign bit set. Compilers do not find this instruction themselves.
[[gnu::target(OCELOT_AVX2)]] inline LaneMask signsWithAvx2(const std::int32_t* row) {
  using Eight [[gnu::vector_size(32), gnu::may_alias]] = float;
  const auto* const eights = reinterpret_cast<const Eight*>(row);
  LaneMask signs = 0;
#pragma GCC unroll 4
  for (unsigned i = 0; i < kWarpSize / 8; ++i)
    signs |= static_cast<LaneMask>(__builtin_ia32_movmskps256(eights[i])) << 8 * i;
  return signs;
}

// Copies a row, except for the lanes in `keep`.
template <class Bits>
inline void blendRow(Bits* destination, const Bits* source, LaneMask keep) {
  OCELOT_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const Bits taken = -static_cast<Bits>((keep & kLaneBits<Bits>[lane]) == 0);
    destination[lane] ^= (destination[lane] ^ source[lane]) & taken;
  }
}

}  // namespace ocelot::emulated
