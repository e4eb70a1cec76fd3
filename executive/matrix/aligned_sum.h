// One step of a tensor core. The products are exact. With E the largest exponent among them and the
// addend, each term is truncated to a multiple of 2^(E - keptBits); their exact sum is rounded
// once. A product's exponent is the sum of its factors', and a subnormal's is the smallest
// normal's. A result of zero is never negative.
#pragma once

#include "executive/matrix/unpacked.h"

namespace ocelot::matrix {

inline constexpr int kKeptBits = 25, kKeptBitsOfFp8 = 13;

struct Summation {
  int keptBits;
  // The sums are f16 and rounded to nearest. Otherwise they are f32 and rounded toward zero.
  bool inHalves;

  std::int32_t smallestNormal() const {
    return 1 - (inHalves ? semantics::kF16 : semantics::kF32).bias();
  }
  // E is never below this.
  std::int32_t lowestExponent() const { return inHalves ? -21 : -133; }
  Word keptMask() const { return ~Word{0} << std::max(23 - keptBits, 0); }
};

// One element of the result, for any operands. `index` is its place in a block's Sums.
float alignedSum(const Pair* a, const Pair* b, PairRange pairs, Summation how, unsigned index,
                 float addend);

// The same for a whole block, in floats and 32-bit integers. The few elements that those cannot
// hold are left to alignedSum.
template <bool InHalves>
class BlockSum {
 public:
  BlockSum(const Pair* a, const Pair* b, PairRange pairs, int keptBits)
      : a_(a), b_(b), pairs_(pairs), how_{keptBits, InHalves} {}

  // Each stage is done for all rows, so that the host can overlap their long chains.
  void addTo(Sums<float>& sums) const {
    Shorts largest[kLines];
    Floats addends[kLines], scales[kLines];
    Integers unusual[kLines], anyUnusual{};  // In the sign bits.
    Words totals[kLines];
    findLargestExponents(largest);
    for (unsigned row = 0; row < kLines; ++row) {
      addends[row] = loadVector<Floats>(&sums[row * kLines]);
      scales[row] = scaleFor(largest[row], addends[row], unusual[row]);
    }
    const auto term = [&](unsigned row, Floats values) {
      return Words(__builtin_convertvector(values * scales[row], Integers));
    };
    for (unsigned row = 0; row < kLines; ++row) totals[row] = term(row, addends[row]);
    sumProducts(a_, b_, pairs_, totals, term);
    for (unsigned row = 0; row < kLines; ++row) {
      storeVector(&sums[row * kLines], rounded(totals[row], scales[row], unusual[row]));
      anyUnusual |= unusual[row];
    }
    if (!anyNegative(anyUnusual)) [[likely]] {
      return;
    }
    for (unsigned i = 0; i < kBlockSums; ++i) {
      if (unusual[i / kLines][i % kLines] >= 0) continue;
      sums[i] = alignedSum(a_, b_, pairs_, how_, i, addends[i / kLines][i % kLines]);
    }
  }

 private:
  // With E in this range, no term that counts overflows a float or is subnormal.
  static constexpr std::int32_t kLowest = -100, kHighest = 120;
  static constexpr std::int32_t kBias = semantics::kF32.bias();
  static constexpr Word kSign = 0x80000000;

  // Of each element's products, as two halves of which the larger counts.
  void findLargestExponents(Shorts (&rows)[kLines]) const {
    for (Shorts& row : rows) row = Shorts{} + kZero;
    forEachPair(a_, b_, pairs_, [&](const Pair& left, const Pair& right) {
      const auto columns = loadVector<Shorts>(&right.exponents);
#pragma GCC unroll 8
      for (unsigned row = 0; row < kLines; ++row) {
        const Words both = Words{} + loadVector<Word>(&left.exponents[row]);
        rows[row] = larger(rows[row], columns + Shorts(both));
      }
    });
  }

  // Gives what turns terms into integers, and sets the sign of `unusual` where a float cannot.
  Floats scaleFor(Shorts ofProducts, Floats addends, Integers& unusual) const {
    const Integers magnitude = Integers(addends) & 0x7fffffff;
    Integers ofAddend = (magnitude >> 23) - kBias;
    if (InHalves) ofAddend = larger(ofAddend, Integers{} + how_.smallestNormal());
    const auto swapped = Shorts(Words(ofProducts) << 16);
    const Integers exponent =
        larger(Integers(larger(ofProducts, swapped)) >> 16, ofAddend + ((magnitude == 0) & kZero));
    const Integers raised = larger(exponent, Integers{} + std::max(how_.lowestExponent(), kLowest));
    unusual = kHighest - exponent;
    if (!InHalves) unusual |= (exponent - kLowest) & (kZero / 2 - exponent);
    return Floats(Words(kBias + how_.keptBits - raised) << 23);
  }

  // Gives `total / scale`.
  Words rounded(Words total, Floats scale, Integers& unusual) const {
    const auto count = Integers(larger(Integers(total), Integers(-total)));
    // Sixteen products fit in 32 bits, so a total that has overflowed is within an addend of that.
    unusual |= Integers(Words(count) + (2U << kKeptBits));
    // Without the first bit that does not fit, rounding to nearest goes down.
    const Floats truncated = __builtin_convertvector(count & ~(count >> 24), Floats);
    const auto unit = Floats((2 * kBias << 23) - Words(scale));
    if (!InHalves) return (Words(truncated * unit) | (total & kSign)) & how_.keptMask();

    const Integers sticky = (__builtin_convertvector(truncated, Integers) != count) & 1;
    const Words magnitude = nearestHalves(Floats(Integers(truncated) | sticky) * unit);
    return magnitude | (total & -magnitude & kSign);
  }

  // Rounds magnitudes to f16, but keeps them as floats.
  Words nearestHalves(Floats values) const {
    constexpr auto kInfinity = static_cast<std::int32_t>(semantics::kF32.infinity());
    const Integers smallest = Integers{} + ((how_.smallestNormal() + kBias) << 23);
    const Floats shifter = Floats(larger(Integers(values) & kInfinity, smallest)) * 0x1p13F;
    const auto nearest = Integers((values + shifter) - shifter);
    return Words(larger(nearest, (nearest > std::bit_cast<std::int32_t>(65504.0F)) & kInfinity));
  }

  static bool anyNegative(Integers values) {
    values |= __builtin_shufflevector(values, values, 4, 5, 6, 7, 0, 1, 2, 3);
    values |= __builtin_shufflevector(values, values, 2, 3, 0, 1, 6, 7, 4, 5);
    return (values[0] | values[1]) < 0;
  }

  const Pair *a_, *b_;
  PairRange pairs_;
  Summation how_;
};

}  // namespace ocelot::matrix
