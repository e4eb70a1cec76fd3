#include "executive/matrix/aligned_sum.h"

#include <cmath>
#include <limits>

#include "executive/semantics/floating.h"

namespace ocelot::matrix {
namespace {

using semantics::kF16;
using semantics::kF32;
using semantics::Rounding;

// Unpacking leaves the fraction of a special value as it was.
double factorAt(const Slab& slab, unsigned index, unsigned part) {
  const float value = slab.values[part][index];
  if (slab.exponents[2 * index + part] != kSpecial) return value;
  if ((std::bit_cast<Word>(value) & (kF32.smallestNormal() - 1)) != 0) return std::nan("");
  return std::copysign(std::numeric_limits<double>::infinity(), value);
}

// Calls `visit(product, exponent)` for each product of one element.
template <class Visit>
void forEachProduct(const Slab* a, const Slab* b, PairSet pairs, unsigned index, Visit visit) {
  forEachPair(pairs, [&](unsigned slab, unsigned pair) {
    const Slab &left = a[slab], &right = b[slab];
    const unsigned i = Slab::inA(index / kLines, pair), j = Slab::inB(index % kLines, pair);
    for (unsigned part = 0; part < 2; ++part) {
      if (left.exponents[2 * i + part] == kAbsent) continue;
      visit(factorAt(left, i, part) * factorAt(right, j, part),
            left.exponents[2 * i + part] + right.exponents[2 * j + part]);
    }
  });
}

float rounded(std::int64_t total, int unit, Summation how) {
  const semantics::Unpacked sum{.negative = total < 0,
                                .exponent = unit,
                                .significand = static_cast<std::uint64_t>(std::abs(total))};
  if (how.inHalves) return semantics::widen<kF16>(pack(kF16, sum, Rounding::Nearest));
  const bool overflows =
      total != 0 && unit + static_cast<int>(std::bit_width(sum.significand)) > kF32.bias() + 1;
  const Word bits = pack(kF32, sum, overflows ? Rounding::Nearest : Rounding::Zero);
  return std::bit_cast<float>(bits & how.keptMask());
}

}  // namespace

float alignedSum(const Slab* a, const Slab* b, PairSet pairs, Summation how, unsigned index,
                 float addend) {
  int largest = std::max(how.exponentOfAddend(addend), how.lowestExponent());
  double plainSum = addend;
  forEachProduct(a, b, pairs, index, [&](double product, int exponent) {
    plainSum += product;
    largest = std::max(largest, exponent);
  });
  if (!std::isfinite(plainSum)) return semantics::canonical(static_cast<float>(plainSum));

  const double scale = std::ldexp(1.0, how.keptBits - largest);
  auto total = static_cast<std::int64_t>(addend * scale);
  forEachProduct(a, b, pairs, index,
                 [&](double product, int) { total += static_cast<std::int64_t>(product * scale); });
  const float result = rounded(total, largest - how.keptBits, how);
  return result == 0 ? 0 : result;
}

}  // namespace ocelot::matrix
