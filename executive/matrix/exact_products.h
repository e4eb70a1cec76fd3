// Products whose terms are not truncated: of integers, of single bits, and chains of `fma`.
#pragma once

#include <limits>

#include "executive/matrix/unpacked.h"
#include "executive/semantics/floating.h"

namespace ocelot::matrix {

// The arithmetic for multiplyBlocks. Floats hold the sums of these products exactly.
class IntegerArithmetic {
 public:
  static constexpr unsigned kMostPairsPerCore = 16;
  static unsigned pairsPerCore(Type type) { return type == Type::U4 || type == Type::S4 ? 16 : 8; }

  static void unpack(const Product&, Type type, const CoreWords& core, bool, Pair* pairs) {
    const unsigned bits = 64 / pairsPerCore(type);
    const std::int32_t sign = type == Type::S4 || type == Type::S8 ? 1 << (bits - 1) : 0;
    for (const Words words : core.words) {
      for (unsigned shift = 0; shift < 32; shift += 2 * bits, ++pairs) {
        for (unsigned part = 0; part < 2; ++part) {
          const auto field = Integers(words >> (shift + part * bits) & ((1U << bits) - 1));
          storeVector(&pairs->values[part], __builtin_convertvector((field ^ sign) - sign, Floats));
        }
      }
    }
  }

  static void markAbsent(const Product&, const Core&, Pair*) {}

  static void multiply(const Product& product, const Pair* a, const Pair* b, const Word* const* c,
                       Word* const* d) {
    Sums<std::int32_t> sums;
    Sums<float> totals;
    loadSums(sums, c[0], c[1]);
    Floats rows[kLines]{};
    sumProducts(a, b, {0, product.chunks * pairsPerCore(product.a)}, rows,
                [](unsigned, Floats products) { return products; });
    for (unsigned row = 0; row < kLines; ++row) storeVector(&totals[row * kLines], rows[row]);
    const std::int32_t saturates = product.saturates ? -1 : 0;
    for (unsigned i = 0; i < kBlockSums; ++i) {
      const auto total = static_cast<std::int32_t>(totals[i]);
      const auto sum = static_cast<std::int32_t>(static_cast<Word>(sums[i]) + total);
      const std::int32_t limit = total >> 31 ^ std::numeric_limits<std::int32_t>::max();
      sums[i] = ((sums[i] ^ sum) & (total ^ sum) & saturates) < 0 ? limit : sum;
    }
    storeSums(sums, d[0], d[1]);
  }
};

// Calls `visit(row, column, index, parity)` for each register of sums that has 32 bits or more.
template <class Visit>
void forEachSumRegister(const Product& product, Visit visit) {
  for (unsigned column = 0; column < product.columnBlocks; ++column) {
    for (unsigned row = 0; row < product.rowBlocks; ++row) {
      for (unsigned parity = 0; parity < 2; ++parity) {
        visit(row, column, product.sumIndex(product.d, row, column) + parity, parity);
      }
    }
  }
}

// Where the lines that meet in a lane's sum start in their cores.
constexpr unsigned lineOfA(unsigned lane) { return lane / 4 * kLineWords; }
constexpr unsigned lineOfB(unsigned lane, unsigned parity) {
  return (lane % 4 * 2 + parity) * kLineWords;
}

inline void multiplyBits(const Product& product, const Operands& operands) {
  forEachSumRegister(product, [&](unsigned row, unsigned column, unsigned index, unsigned parity) {
    auto sums = loadVector<Core>(operands.c[index]);
    for (unsigned chunk = 0; chunk < product.chunks; ++chunk) {
      const Word* a = operands.a[product.aIndex(row, chunk)];
      const Word* b = operands.b[product.bIndex(column, chunk)];
      for (unsigned lane = 0; lane < kCoreWords; ++lane) {
        for (unsigned word = 0; word < kLineWords; word += 2) {
          const auto x = loadVector<std::uint64_t>(a + lineOfA(lane) + word);
          const auto y = loadVector<std::uint64_t>(b + lineOfB(lane, parity) + word);
          sums[lane] += std::popcount(product.exclusiveOr ? x ^ y : x & y);
        }
      }
    }
    std::memcpy(operands.d[index], &sums, sizeof sums);
  });
}

// It rounds as the host's floating-point mode says.
inline void multiplyDoubles(const Product& product, const Operands& operands) {
  using Doubles = std::array<double, kCoreWords>;
  forEachSumRegister(product, [&](unsigned row, unsigned column, unsigned index, unsigned parity) {
    auto sums = loadVector<Doubles>(operands.c[index]);
    for (unsigned chunk = 0; chunk < product.chunks; ++chunk) {
      const auto* a = reinterpret_cast<const double*>(operands.a[product.aIndex(row, chunk)]);
      const auto* b = reinterpret_cast<const double*>(operands.b[product.bIndex(column, chunk)]);
      for (unsigned k = 0; k < kLineWords; ++k) {
        std::array<double, 4> columns;
        for (unsigned i = 0; i < 4; ++i) columns[i] = b[lineOfB(i, parity) + k];
        for (unsigned quad = 0; quad < kCoreWords; quad += 4) {
#pragma GCC unroll 1
          for (unsigned i = 0; i < 4; ++i) {
            sums[quad + i] = semantics::fmaFloats(a[lineOfA(quad) + k], columns[i], sums[quad + i]);
          }
        }
      }
    }
    std::memcpy(operands.d[index], &sums, sizeof sums);
  });
}

}  // namespace ocelot::matrix
