// Factors and sums, unpacked so that one vector holds the eight columns of a row of D, in the order
// 0, 2, 4, 6, 1, 3, 5, 7. All of this is inline, to be built for each SIMD level by its user.
#pragma once

#include <algorithm>
#include <bit>

#include "executive/matrix/product.h"
#include "executive/semantics/half.h"

namespace ocelot::matrix {

using Floats [[gnu::vector_size(32)]] = float;
using Integers [[gnu::vector_size(32)]] = std::int32_t;
using Words [[gnu::vector_size(32)]] = Word;
using Shorts [[gnu::vector_size(32)]] = std::int16_t;

// In place of an exponent. A sum with kSpecial is above every exponent; any other, below them all.
inline constexpr std::int16_t kSpecial = 8192;  // Infinite or NaN.
inline constexpr std::int16_t kZero = -1024;
inline constexpr std::int16_t kAbsent = -2048;  // Left out of a sparse matrix.

// Four pairs of factors from each of eight lines.
struct alignas(64) Slab {
  std::array<std::array<float, kCoreWords>, 2> values;
  std::array<std::int16_t, 2 * kCoreWords> exponents;  // Those of a pair are neighbours.

  static constexpr unsigned inA(unsigned row, unsigned pair) { return row * kLineWords + pair; }
  static constexpr unsigned inB(unsigned column, unsigned pair) { return pair * kLines + column; }
};

// Four bits for each slab of a block, one for each of its pairs.
using PairSet = std::uint64_t;

constexpr PairSet pairsOfSlabs(unsigned count) { return ~PairSet{0} >> (64 - count * kLineWords); }

// Calls `visit(slab, pair)`.
template <class Visit>
void forEachPair(PairSet pairs, Visit visit) {
  for (; pairs != 0; pairs &= pairs - 1) {
    const unsigned index = std::countr_zero(pairs);
    visit(index / kLineWords, index % kLineWords);
  }
}

inline constexpr unsigned kBlockSums = kLines * kLines;

template <class T>
struct alignas(64) Sums : std::array<T, kBlockSums> {};

// Puts a core of B in the order of Slab::inB.
inline Core byColumns(const Word* core) {
  Words v[4];
  for (unsigned i = 0; i < 4; ++i) v[i] = loadVector<Words>(core + i * kLines);
  for (int round = 0; round < 2; ++round) {
    const Words x = v[0], y = v[1], z = v[2], w = v[3];
    v[0] = __builtin_shufflevector(x, z, 0, 8, 1, 9, 4, 12, 5, 13);
    v[1] = __builtin_shufflevector(x, z, 2, 10, 3, 11, 6, 14, 7, 15);
    v[2] = __builtin_shufflevector(y, w, 0, 8, 1, 9, 4, 12, 5, 13);
    v[3] = __builtin_shufflevector(y, w, 2, 10, 3, 11, 6, 14, 7, 15);
  }
  Core columns;
  for (unsigned i = 0; i < 4; ++i) storeVector(&columns[i * kLines], v[i]);
  return columns;
}

// Swaps the second half of one vector with the first of another, which turns the even and the odd
// columns of two rows into those rows, and back.
inline void exchangeHalves(const void* first, const void* second, void* toFirst, void* toSecond) {
  const auto x = loadVector<Words>(first), y = loadVector<Words>(second);
  storeVector(toFirst, __builtin_shufflevector(x, y, 0, 1, 2, 3, 8, 9, 10, 11));
  storeVector(toSecond, __builtin_shufflevector(x, y, 4, 5, 6, 7, 12, 13, 14, 15));
}

template <class T>
void loadSums(Sums<T>& sums, const Word* even, const Word* odd) {
  for (unsigned i = 0; i < kCoreWords; i += kLines) {
    exchangeHalves(even + i, odd + i, &sums[2 * i], &sums[2 * i + kLines]);
  }
}

template <class T>
void storeSums(const Sums<T>& sums, Word* even, Word* odd) {
  for (unsigned i = 0; i < kCoreWords; i += kLines) {
    exchangeHalves(&sums[2 * i], &sums[2 * i + kLines], even + i, odd + i);
  }
}

// Gives the sums of `term(row, products)` over these pairs.
template <class Total, class T, class Term>
void sumProducts(const Slab* a, const Slab* b, PairSet pairs, Sums<T>& totals, Term term) {
  constexpr unsigned kRowsAtOnce = 4;  // As many as keep everything in registers.
  for (unsigned first = 0; first < kLines; first += kRowsAtOnce) {
    Total rows[kRowsAtOnce]{};
    forEachPair(pairs, [&](unsigned slab, unsigned pair) {
      for (unsigned part = 0; part < 2; ++part) {
        const auto columns = loadVector<Floats>(&b[slab].values[part][Slab::inB(0, pair)]);
        const float* factors = &a[slab].values[part][Slab::inA(first, pair)];
        for (unsigned i = 0; i < kRowsAtOnce; ++i) {
          rows[i] += term(first + i, factors[Slab::inA(i, 0)] * columns);
        }
      }
    });
    for (unsigned i = 0; i < kRowsAtOnce; ++i) storeVector(&totals[(first + i) * kLines], rows[i]);
  }
}

// Unpacks each core once, and has `Arithmetic` work out each 8 x 8 block of D.
template <class Arithmetic>
void multiplyBlocks(const Product& product, const Operands& operands) {
  using Slabs = std::array<Slab, kMostChunks * Arithmetic::kMostSlabsPerCore>;
  const unsigned perCore = Arithmetic::slabsPerCore(product.a);
  std::array<Slabs, kMostRowBlocks> a;
  for (unsigned row = 0; row < product.rowBlocks; ++row) {
    Expanded expanded;
    if (product.sparse) expanded = expand(product, operands, row);
    for (unsigned chunk = 0; chunk < product.chunks; ++chunk) {
      Slab* slabs = &a[row][chunk * perCore];
      const Word* core =
          product.sparse ? expanded.values[chunk].data() : operands.a[product.aIndex(row, chunk)];
      Arithmetic::unpack(product, product.a, core, product.negates, slabs);
      if (product.sparse) Arithmetic::markAbsent(product.a, expanded.stored[chunk], slabs);
    }
  }
  for (unsigned column = 0; column < product.columnBlocks; ++column) {
    Slabs b;
    for (unsigned chunk = 0; chunk < product.chunks; ++chunk) {
      const Core core = byColumns(operands.b[product.bIndex(column, chunk)]);
      Arithmetic::unpack(product, product.b, core.data(), false, &b[chunk * perCore]);
    }
    for (unsigned row = 0; row < product.rowBlocks; ++row) {
      Arithmetic::multiply(product, a[row].data(), b.data(),
                           operands.c + product.sumIndex(product.c, row, column),
                           operands.d + product.sumIndex(product.d, row, column));
    }
  }
}

}  // namespace ocelot::matrix
