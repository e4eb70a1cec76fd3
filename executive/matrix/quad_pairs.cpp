#include "executive/matrix/quad_pairs.h"

#include "executive/semantics/floating.h"
#include "executive/semantics/half.h"

namespace ocelot::matrix {
namespace {

using semantics::kF16;

constexpr unsigned kDepth = 4, kSumsPerLane = 8;

using Square = std::array<std::array<float, kLines>, kLines>;

struct Position {
  unsigned row, column;
};

// The eight lanes of a product are its members.
unsigned laneOf(unsigned product, unsigned member) {
  return member / 4 * 16 + product * 4 + member % 4;
}

Position positionOfSum(Type type, unsigned member, unsigned index) {
  if (type == Type::F16) return {member, index};
  return {(member & 5) + (index & 2), (index & 5) + (member & 2)};
}

float elementOf(Type type, const Word* const* registers, unsigned lane, unsigned index) {
  if (type == Type::F32) return std::bit_cast<float>(registers[index][lane]);
  return semantics::widen<kF16>(registers[index / 2][lane] >> index % 2 * 16);
}

// By k, and then by the row of A or the column of B.
auto gatherFactors(const Word* const* registers, unsigned product, bool laneHoldsLine) {
  std::array<std::array<float, kLines>, kDepth> factors;
  for (unsigned member = 0; member < kLines; ++member) {
    for (unsigned i = 0; i < kDepth; ++i) {
      (laneHoldsLine ? factors[i][member] : factors[member % 4][(member & 4) + i]) =
          elementOf(Type::F16, registers, laneOf(product, member), i);
    }
  }
  return factors;
}

Square sumsOf(const QuadPairs& form, const Operands& operands, unsigned product) {
  const auto a = gatherFactors(operands.a, product, form.aByRows);
  const auto b = gatherFactors(operands.b, product, form.bByColumns);
  Square sums;
  for (unsigned member = 0; member < kLines; ++member) {
    for (unsigned i = 0; i < kSumsPerLane; ++i) {
      const Position at = positionOfSum(form.c, member, i);
      const float c = elementOf(form.c, operands.c, laneOf(product, member), i);
      std::array<float, kDepth> terms;  // They are exact.
      for (unsigned k = 0; k < kDepth; ++k) terms[k] = a[k][at.row] * b[k][at.column];
      sums[at.row][at.column] = form.d == Type::F16
                                    ? (terms[0] + terms[1] + c) + (terms[2] + terms[3])
                                    : 0.0F + terms[0] + terms[1] + terms[2] + terms[3] + c;
    }
  }
  return sums;
}

}  // namespace

void multiply(const QuadPairs& form, const Operands& operands) {
  for (unsigned product = 0; product < 4; ++product) {
    const Square sums = sumsOf(form, operands, product);
    for (unsigned member = 0; member < kLines; ++member) {
      const auto sum = [&](unsigned index) {
        const auto [row, column] = positionOfSum(form.d, member, index);
        return semantics::canonical(sums[row][column]);
      };
      for (unsigned i = 0; i < QuadPairs::sumRegisters(form.d); ++i) {
        operands.d[i][laneOf(product, member)] =
            form.d == Type::F32 ? std::bit_cast<Word>(sum(i))
                                : semantics::narrow<kF16>(sum(2 * i)) |
                                      semantics::narrow<kF16>(sum(2 * i + 1)) << 16;
      }
    }
  }
}

}  // namespace ocelot::matrix
