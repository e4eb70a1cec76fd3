// Factors and sums, unpacked into vectors. The eight rows or columns of a block are always in the
// order 0, 2, 4, 6, 1, 3, 5, 7, which is the cheapest to reach from registers. All of this is
// inline, to be built for each SIMD level by its user.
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

// Two factors from each of eight lines.
struct alignas(32) Pair {
  std::array<std::array<float, kLines>, 2> values;
  std::array<std::array<std::int16_t, 2>, kLines> exponents;
};

// Every `stride`th pair from `first` up to `end`. There is at least one.
struct PairRange {
  unsigned first, end, stride = 1;
};

template <class Visit>
void forEachPair(const Pair* a, const Pair* b, PairRange pairs, Visit visit) {
  const Pair* const end = a + pairs.end;
  a += pairs.first;
  b += pairs.first;
  do {
    visit(*a, *b);
    a += pairs.stride;
    b += pairs.stride;
  } while (a < end);
}

template <class Vector>
Vector larger(Vector a, Vector b) {
  return a > b ? a : b;
}

inline constexpr unsigned kBlockSums = kLines * kLines;

template <class T>
struct alignas(64) Sums : std::array<T, kBlockSums> {};

// Each vector has one word of every line of a core.
struct CoreWords {
  Words words[kLineWords];
};

inline CoreWords wordsOf(const Word* core) {
  Words v[kLineWords];
  for (unsigned i = 0; i < 4; ++i) v[i] = loadVector<Words>(core + i * kLines);
  for (int round = 0; round < 2; ++round) {
    const Words x = v[0], y = v[1], z = v[2], w = v[3];
    v[0] = __builtin_shufflevector(x, z, 0, 8, 1, 9, 4, 12, 5, 13);
    v[1] = __builtin_shufflevector(x, z, 2, 10, 3, 11, 6, 14, 7, 15);
    v[2] = __builtin_shufflevector(y, w, 0, 8, 1, 9, 4, 12, 5, 13);
    v[3] = __builtin_shufflevector(y, w, 2, 10, 3, 11, 6, 14, 7, 15);
  }
  return {{v[0], v[1], v[2], v[3]}};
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
    exchangeHalves(even + i, odd + i, &sums[i], &sums[i + kCoreWords]);
  }
}

template <class T>
void storeSums(const Sums<T>& sums, Word* even, Word* odd) {
  for (unsigned i = 0; i < kCoreWords; i += kLines) {
    exchangeHalves(&sums[i], &sums[i + kCoreWords], even + i, odd + i);
  }
}

// Adds `term(row, products)` to `totals[row]` for each product in these pairs.
template <class Total, class Term>
void sumProducts(const Pair* a, const Pair* b, PairRange pairs, Total (&totals)[kLines],
                 Term term) {
  forEachPair(a, b, pairs, [&](const Pair& left, const Pair& right) {
#pragma GCC unroll 1
    for (unsigned part = 0; part < 2; ++part) {
      const auto columns = loadVector<Floats>(&right.values[part]);
#pragma GCC unroll 8
      for (unsigned row = 0; row < kLines; ++row) {
        totals[row] += term(row, left.values[part][row] * columns);
      }
    }
  });
}

// Unpacks each core once, and has `Arithmetic` work out each 8 x 8 block of D.
template <class Arithmetic>
void multiplyBlocks(const Product& product, const Operands& operands) {
  using Pairs = std::array<Pair, kMostChunks * Arithmetic::kMostPairsPerCore>;
  const unsigned perCore = Arithmetic::pairsPerCore(product.a);
  std::array<Pairs, kMostRowBlocks> a;
  for (unsigned row = 0; row < product.rowBlocks; ++row) {
    Expanded expanded;
    if (product.sparse) expanded = expand(product, operands, row);
    for (unsigned chunk = 0; chunk < product.chunks; ++chunk) {
      Pair* pairs = &a[row][chunk * perCore];
      const Word* core =
          product.sparse ? expanded.values[chunk].data() : operands.a[product.aIndex(row, chunk)];
      Arithmetic::unpack(product, product.a, wordsOf(core), product.negates, pairs);
      if (product.sparse) Arithmetic::markAbsent(product, expanded.stored[chunk], pairs);
    }
  }
  for (unsigned column = 0; column < product.columnBlocks; ++column) {
    Pairs b;
    for (unsigned chunk = 0; chunk < product.chunks; ++chunk) {
      const Word* core = operands.b[product.bIndex(column, chunk)];
      Arithmetic::unpack(product, product.b, wordsOf(core), false, &b[chunk * perCore]);
    }
    for (unsigned row = 0; row < product.rowBlocks; ++row) {
      Arithmetic::multiply(product, a[row].data(), b.data(),
                           operands.c + product.sumIndex(product.c, row, column),
                           operands.d + product.sumIndex(product.d, row, column));
    }
  }
}

}  // namespace ocelot::matrix
