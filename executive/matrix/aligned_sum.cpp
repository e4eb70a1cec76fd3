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
double factorAt(const Pair& pair, unsigned line, unsigned part) {
  const float value = pair.values[part][line];
  if (pair.exponents[line][part] != kSpecial) return value;
  if ((std::bit_cast<Word>(value) & (kF32.smallestNormal() - 1)) != 0) return std::nan("");
  return std::copysign(std::numeric_limits<double>::infinity(), value);
}

// Calls `visit(product, exponent)` for each product of one element.
template <class Visit>
void forEachProduct(const Pair* a, const Pair* b, PairRange pairs, unsigned index, Visit visit) {
  const unsigned row = index / kLines, column = index % kLines;
  forEachPair(a, b, pairs, [&](const Pair& left, const Pair& right) {
    for (unsigned part = 0; part < 2; ++part) {
      if (left.exponents[row][part] == kAbsent) continue;
      visit(factorAt(left, row, part) * factorAt(right, column, part),
            left.exponents[row][part] + right.exponents[column][part]);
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

float alignedSum(const Pair* a, const Pair* b, PairRange pairs, Summation how, unsigned index,
                 float addend) {
  int largest =
      addend == 0 ? how.lowestExponent() : std::max(std::ilogb(addend), how.smallestNormal());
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
