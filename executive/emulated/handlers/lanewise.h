// Makes handlers from a function that gives an instruction's meaning on one lane.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "executive/emulated/handlers/simd.h"
#include "executive/emulated/machine/warp.h"

namespace ocelot::emulated {

// Gives the handler for one choice of which operands are scalars, or null if there is none.
// Bit i of `scalarSources` stands for source i; a predicate never counts as one.
using Selector = Handler (*)(unsigned scalarSources, bool scalarResult);

template <class T>
inline constexpr Width kWidthOf = std::is_same_v<T, bool> ? Width::Predicate
                                  : sizeof(T) == 8        ? Width::Double
                                                          : Width::Word;

// Reads a source lane by lane. `Bits` is as wide as the result, which suits the vectoriser.
template <class T, bool IsScalar, class Bits>
struct SourceReader {
  const Cell<T>* row;
  explicit SourceReader(std::byte* place) : row(reinterpret_cast<const Cell<T>*>(place)) {}
  T operator[](unsigned lane) const { return static_cast<T>(row[lane]); }
};

template <class T, class Bits>
struct SourceReader<T, true, Bits> {
  T value;
  explicit SourceReader(std::byte* place) : value(SourceReader<T, false, Bits>(place)[0]) {}
  T operator[](unsigned) const { return value; }
};

template <class Bits>
struct SourceReader<bool, false, Bits> {
  Bits mask;
  explicit SourceReader(std::byte* place) : mask(*reinterpret_cast<const LaneMask*>(place)) {}
  bool operator[](unsigned lane) const { return (mask & kLaneBits<Bits>[lane]) != 0; }
};

template <class T>
void writeScalar(std::byte* place, T value) {
  // All eight bytes, because groups compare their scalars whole.
  std::uint64_t bits = 0;
  if constexpr (std::is_same_v<T, bool>) {
    bits = value ? kAllLanes : 0;
  } else {
    bits = std::bit_cast<BitsOf<T>>(static_cast<Cell<T>>(value));
  }
  std::memcpy(place, &bits, sizeof bits);
}

template <auto Function, class Indices = void>
struct Lanewise;

template <class Result, class... Sources, Result (*Function)(Sources...)>
struct Lanewise<Function, void> : Lanewise<Function, std::index_sequence_for<Sources...>> {};

template <class Result, class... Sources, Result (*Function)(Sources...), std::size_t... I>
struct Lanewise<Function, std::index_sequence<I...>> {
  static_assert(sizeof...(Sources) <= 3);
  using Bits = BitsOf<Result>;
  static constexpr bool kIsRow = !std::is_same_v<Result, bool>;

  [[maybe_unused]] static constexpr std::array kWidths{kWidthOf<Result>, kWidthOf<Sources>...};
  static constexpr bool kUsesFloats =
      (std::is_floating_point_v<Result> || ... || std::is_floating_point_v<Sources>);
  static constexpr unsigned kNumericSources = ((std::is_same_v<Sources, bool> ? 0 : 1U << I) | ...);

  static const Op* scalar(const Op* op, Warp& warp, std::byte* registers) {
    writeScalar(registers + op->slots[0],
                Function(SourceReader<Sources, false, Bits>(registers + op->slots[I + 1])[0]...));
    return runNext(op, warp, registers);
  }

  template <bool HasAvx2, class... Readers>
  static LaneMask computeMask(Readers... readers) {
    if constexpr (HasAvx2) {
      alignas(32) std::array<std::int32_t, kWarpSize> truths;
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        truths[lane] = -static_cast<std::int32_t>(Function(readers[lane]...));
      return signsWithAvx2(truths.data());
    } else {
      LaneMask bits = 0;
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        bits |= kLaneBits<LaneMask>[lane] & -static_cast<LaneMask>(Function(readers[lane]...));
      return bits;
    }
  }

  template <bool HasAvx2, class... Readers>
  static void computeRow(std::byte* destination, LaneMask keep, Readers... readers) {
    if constexpr (!kIsRow) {
      const LaneMask bits = computeMask<HasAvx2>(readers...);
      LaneMask& mask = *reinterpret_cast<LaneMask*>(destination);
      mask = (mask & keep) | (bits & ~keep);
    } else {
      auto* const row = reinterpret_cast<Cell<Result>*>(destination);
      OCELOT_INDEPENDENT_LANES
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        row[lane] = static_cast<Cell<Result>>(Function(readers[lane]...));
      }
    }
  }

  template <unsigned Scalars, bool HasAvx2>
  static const Op* vector(const Op* op, Warp& warp, std::byte* registers) {
    const LaneMask keep = warp.idle & op->preserve;
    const Slot written = kIsRow && keep != 0 ? kScratchRow : op->slots[0];
    computeRow<HasAvx2>(registers + written, keep, SourceReader < Sources, (Scalars >> I & 1) != 0,
                        Bits > (registers + op->slots[I + 1])...);
    if (kIsRow && keep != 0) return warp.blendResult[sizeof(Bits) == 8](op, warp, registers);
    return runNext(op, warp, registers);
  }

  template <unsigned Scalars>
  static Handler vectorHandler() {
    return forThisCpu<vector<Scalars, false>, vector<Scalars, !kIsRow>>();
  }

  // The scalar handler and the one for whole rows.
  static Handler selectPlain(unsigned scalarSources, bool scalarResult) {
    if (scalarResult) return forThisCpu<scalar>();
    return scalarSources == 0 ? vectorHandler<0>() : nullptr;
  }

  // Also one for each mix of rows and scalars.
  template <unsigned Scalars = (1U << sizeof...(Sources)) - 1>
  static Handler selectMixed(unsigned scalarSources, bool scalarResult) {
    if constexpr (Scalars == 0) {
      return selectPlain(scalarSources, scalarResult);
    } else {
      constexpr unsigned kAllSources = (1U << sizeof...(Sources)) - 1;
      if constexpr ((Scalars & ~kNumericSources) == 0 && Scalars != kAllSources) {
        if (!scalarResult && scalarSources == Scalars) return vectorHandler<Scalars>();
      }
      return selectMixed<Scalars - 1>(scalarSources, scalarResult);
    }
  }
};

}  // namespace ocelot::emulated
