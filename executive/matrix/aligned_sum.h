// One step of a tensor core. The products are exact. With E the largest exponent among them and the
// addend, each term is truncated to a multiple of 2^(E - keptBits); their exact sum is rounded
// once. A product's exponent is the sum of its factors', and a subnormal's is the smallest
// normal's. A result of zero is never negative.
#pragma once

#include "executive/matrix/slabs.h"

namespace ocelot::matrix {

inline constexpr int kKeptBits = 25, kKeptBitsOfFp8 = 13;

struct Summation {
  int keptBits;
  // The sums are f16 and rounded to nearest. Otherwise they are f32 and rounded toward zero.
  bool inHalves;

  std::int32_t exponentOfAddend(float addend) const {
    const auto magnitude = std::bit_cast<std::int32_t>(addend) & 0x7fffffff;
    const int lowest = 1 - (inHalves ? semantics::kF16 : semantics::kF32).bias();
    return magnitude == 0 ? kZero : std::max((magnitude >> 23) - semantics::kF32.bias(), lowest);
  }
  // E is never below this.
  std::int32_t lowestExponent() const { return inHalves ? -21 : -133; }
  Word keptMask() const { return ~Word{0} << std::max(23 - keptBits, 0); }
};

// One element of the result, for any operands. `index` is its place in a block's Sums.
float alignedSum(const Slab* a, const Slab* b, PairSet pairs, Summation how, unsigned index,
                 float addend);

// The largest exponent of each element's products, as two halves of which the larger counts.
inline void findLargestExponents(const Slab* a, const Slab* b, PairSet pairs,
                                 Sums<std::int32_t>& largest) {
  Shorts rows[kLines];
  for (Shorts& row : rows) row = Shorts{} + kZero;
  forEachPair(pairs, [&](unsigned slab, unsigned pair) {
    const auto columns = loadVector<Shorts>(&b[slab].exponents[2 * Slab::inB(0, pair)]);
    const std::int16_t* factors = &a[slab].exponents[2 * Slab::inA(0, pair)];
    for (unsigned row = 0; row < kLines; ++row) {
      const auto both = loadVector<Word>(factors + 2 * Slab::inA(row, 0));
      const Shorts sum = columns + reinterpret_cast<Shorts>(Words{} + both), old = rows[row];
      rows[row] = sum > old ? sum : old;
    }
  });
  for (unsigned row = 0; row < kLines; ++row) storeVector(&largest[row * kLines], rows[row]);
}

// Rounds toward zero: without the first bit that does not fit, rounding to nearest goes down.
inline float truncatedToFloat(std::int32_t magnitude) {
  return static_cast<float>(magnitude & ~(magnitude >> 24));
}

// The f16 that is nearest to a positive value, as a float.
inline float nearestHalf(float value) {
  const std::int32_t binade = std::bit_cast<std::int32_t>(value) & 0x7f800000;
  const float shifter = std::bit_cast<float>(std::clamp(binade, 113 << 23, 143 << 23)) * 0x1p13F;
  const float rounded = (value + shifter) - shifter;
  return rounded < 0x1p16F ? rounded : __builtin_inff();
}

// All elements of a block at once, in floats and 32-bit integers. The few that those cannot hold
// are left to alignedSum.
inline void addProducts(const Slab* a, const Slab* b, PairSet pairs, Summation how,
                        Sums<float>& sums) {
  // With E in this range, no term that counts overflows a float or is subnormal.
  constexpr std::int32_t kLowest = -100, kHighest = 120, kBias = semantics::kF32.bias();
  Sums<std::int32_t> largest, unusual, totals;  // `unusual` is in the sign bits.
  Sums<float> scales, results;
  const std::int32_t lowest = std::max(how.lowestExponent(), kLowest);
  const std::int32_t lowestUsual = how.inHalves ? kZero : kLowest;
  findLargestExponents(a, b, pairs, largest);
  for (unsigned i = 0; i < kBlockSums; ++i) {
    const std::int32_t exponent =
        std::max(std::max(largest[i] << 16 >> 16, largest[i] >> 16), how.exponentOfAddend(sums[i]));
    unusual[i] = (kHighest - exponent) | ((exponent - lowestUsual) & (kZero / 2 - exponent));
    scales[i] = std::bit_cast<float>((kBias + how.keptBits - std::max(exponent, lowest)) << 23);
  }
  sumProducts<Words>(a, b, pairs, totals, [&](unsigned row, Floats products) {
    const Floats scaled = products * loadVector<Floats>(&scales[row * kLines]);
    return reinterpret_cast<Words>(__builtin_convertvector(scaled, Integers));
  });

  std::int32_t anyUnusual = 0;
  const auto finish = [&](auto round) {
    for (unsigned i = 0; i < kBlockSums; ++i) {
      // Sixteen products fit in 32 bits, but with the addend they may not.
      const Word products = totals[i], addend = static_cast<std::int32_t>(sums[i] * scales[i]);
      const Word total = products + addend, sign = total & 0x80000000;
      const Word magnitude = sign != 0 ? -total : total;
      unusual[i] |= static_cast<std::int32_t>(((products ^ total) & (addend ^ total)) | magnitude);
      anyUnusual |= unusual[i];
      const auto unit = std::bit_cast<float>((2 * kBias << 23) - std::bit_cast<Word>(scales[i]));
      const Word rounded = round(static_cast<std::int32_t>(magnitude), unit);
      results[i] = std::bit_cast<float>(rounded | (sign & -rounded));
    }
  };
  if (how.inHalves) {
    finish([](std::int32_t magnitude, float unit) {
      const float truncated = truncatedToFloat(magnitude);
      const Word sticky = static_cast<std::int32_t>(truncated) != magnitude;
      const auto odd = std::bit_cast<float>(std::bit_cast<Word>(truncated) | sticky);
      return std::bit_cast<Word>(nearestHalf(odd * unit));
    });
  } else {
    finish([mask = how.keptMask()](std::int32_t magnitude, float unit) {
      return std::bit_cast<Word>(truncatedToFloat(magnitude) * unit) & mask;
    });
  }
  if (anyUnusual < 0) [[unlikely]] {
    for (unsigned i = 0; i < kBlockSums; ++i) {
      if (unusual[i] < 0) results[i] = alignedSum(a, b, pairs, how, i, sums[i]);
    }
  }
  for (unsigned i = 0; i < kBlockSums; ++i) sums[i] = results[i];
}

}  // namespace ocelot::matrix
