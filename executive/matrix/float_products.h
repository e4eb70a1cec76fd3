// Products of f16, bf16, tf32 and fp8. They need the host's default floating-point mode.
#pragma once

#include "executive/matrix/aligned_sum.h"
#include "executive/semantics/floating.h"

namespace ocelot::matrix {

constexpr bool isFp8(Type type) { return type == Type::E4M3 || type == Type::E5M2; }

// The arithmetic for multiplyBlocks. Each word gives a pair, or two of fp8. A tf32 is paired with a
// zero.
class FloatArithmetic {
 public:
  static constexpr unsigned kMostPairsPerCore = 2 * kLineWords;
  static unsigned pairsPerCore(Type type) { return isFp8(type) ? 2 * kLineWords : kLineWords; }

  static void unpack(const Product& product, Type type, const CoreWords& core, bool negates,
                     Pair* pairs) {
    const float sign = negates ? -1 : 1;
    if (type == Type::F16) return unpackEach<unpackHalves<semantics::kF16>>(core, sign, pairs);
    if (type == Type::BF16) return unpackEach<unpackHalves<semantics::kBF16>>(core, sign, pairs);
    if (type == Type::TF32) return unpackEach<unpackTf32>(core, sign, pairs);
    forEachPairOfBytes(product, core, pairs, [&](Words halves, Pair& pair) {
      if (type == Type::E5M2) return unpackHalves<semantics::kE5M2>(halves, sign, pair);
      unpackHalves<semantics::kE4M3>(halves, sign, pair);
      if (product.steps == Product::Steps::ThroughHalves) normalise(pair);
    });
  }

  static void markAbsent(const Product& product, const Core& stored, Pair* pairs) {
    const auto mark = [](Words halves, Pair& pair) {
      const Shorts absent = Shorts(halves) == 0, exponents = loadVector<Shorts>(&pair.exponents);
      storeVector(&pair.exponents, (exponents & ~absent) | (absent & kAbsent));
    };
    const CoreWords core = wordsOf(stored.data());
    if (isFp8(product.a)) return forEachPairOfBytes(product, core, pairs, mark);
    for (unsigned i = 0; i < kLineWords; ++i) mark(core.words[i], pairs[i]);
  }

  static void multiply(const Product& product, const Pair* a, const Pair* b, const Word* const* c,
                       Word* const* d) {
    const bool throughHalves = product.steps == Product::Steps::ThroughHalves;
    const int keptBits = isFp8(product.a) && !throughHalves ? kKeptBitsOfFp8 : kKeptBits;
    Sums<float> sums, addends;
    load(product.c, c, sums);
    if (throughHalves) {
      addends = sums;
      sums.fill(0);
    }
    for (unsigned i = 0; i < stepCount(product); ++i) {
      const PairRange step = pairsOfStep(product, i);
      if (product.c == Type::F16 && product.d == Type::F16) {
        BlockSum<true>(a, b, step, keptBits).addTo(sums);
      } else {
        BlockSum<false>(a, b, step, keptBits).addTo(sums);
      }
    }
    if (throughHalves) {
      for (unsigned i = 0; i < kBlockSums; ++i) sums[i] = semantics::addFloats(sums[i], addends[i]);
    }
    store(product.d, sums, d);
  }

 private:
  static unsigned stepCount(const Product& product) {
    if (product.steps == Product::Steps::One) return 1;
    return product.steps == Product::Steps::EachChunk ? product.chunks : 2;
  }

  static PairRange pairsOfStep(const Product& product, unsigned step) {
    const unsigned perCore = pairsPerCore(product.a);
    if (product.steps == Product::Steps::EachChunk) return {step * perCore, (step + 1) * perCore};
    return {step, product.chunks * perCore, stepCount(product)};
  }

  template <auto UnpackWord>
  static void unpackEach(const CoreWords& core, float sign, Pair* pairs) {
#pragma GCC unroll 4
    for (unsigned i = 0; i < kLineWords; ++i) UnpackWord(core.words[i], sign, pairs[i]);
  }

  // Calls `visit(two bytes, each at the top of a half, their pair)`. Steps through halves take
  // turns at the pairs that A stores, and a sparse A stores one for each word.
  template <class Visit>
  static void forEachPairOfBytes(const Product& product, const CoreWords& core, Pair* pairs,
                                 Visit visit) {
#pragma GCC unroll 1
    for (unsigned i = 0; i < 2 * kLineWords; ++i) {
      const unsigned word = i / 2, half = i % 2;
      const Words two = core.words[word] >> 16 * half;
      visit((two & 0xff) << 8 | (two & 0xff00) << 16,
            pairs[product.sparse ? half * kLineWords + word : i]);
    }
  }

  // For elements at the top of each word.
  template <semantics::FloatFormat Format>
  static Floats valuesOf(Words words, float sign) {
    constexpr unsigned kShift = semantics::kF32.exponentBits - Format.exponentBits;
    constexpr Word kMask = 0x80000000 | Format.nan() << (23 - Format.fractionBits);
    constexpr auto kRebias = std::bit_cast<float>(Word{254 - Format.bias()} << 23);
    return Floats(Words(Integers(words) >> kShift) & kMask) * (sign * kRebias);
  }

  // For elements at the top of each half of each word.
  template <semantics::FloatFormat Format>
  static Shorts exponentsOf(Words halves) {
    constexpr auto kLargest = static_cast<std::int16_t>(Format.largest() << (16 - Format.bits()));
    constexpr std::int16_t kBias = Format.bias(), kTopField = (1 << Format.exponentBits) - 1;
    constexpr std::int16_t kToZero = kZero + kBias - 1, kToSpecial = kSpecial + kBias - kTopField;
    const Shorts magnitude = Shorts(halves) & 0x7fff;
    const Shorts field = larger(magnitude >> (15 - Format.exponentBits), Shorts{} + 1);
    return field - kBias + (((magnitude == 0) & kToZero) | ((magnitude > kLargest) & kToSpecial));
  }

  template <semantics::FloatFormat Format>
  static void unpackHalves(Words halves, float sign, Pair& pair) {
    storeVector(&pair.values[0], valuesOf<Format>(halves << 16, sign));
    storeVector(&pair.values[1], valuesOf<Format>(halves, sign));
    storeVector(&pair.exponents, exponentsOf<Format>(halves));
  }

  static void unpackTf32(Words words, float sign, Pair& pair) {
    // It has the same exponent, and a fraction that is zero only if the tf32's is.
    const Words likeBf16 = words >> 16 | (words >> semantics::kTF32Padding & 7);
    storeVector(&pair.values[0], valuesOf<semantics::kTF32>(words, sign));
    storeVector(&pair.values[1], Floats{});
    storeVector(&pair.exponents, exponentsOf<semantics::kBF16>(likeBf16));
  }

  // The subnormals of e4m3 are normal in f16.
  static void normalise(Pair& pair) {
    const Words tops = loadVector<Words>(&pair.values[0]) >> 16 |
                       (loadVector<Words>(&pair.values[1]) & 0xffff0000);
    const auto exponents = loadVector<Shorts>(&pair.exponents);
    const Shorts special = (exponents == kSpecial) & (kSpecial - kZero);
    storeVector(&pair.exponents, larger(exponentsOf<semantics::kBF16>(tops), special + kZero));
  }

  static void load(Type type, const Word* const* registers, Sums<float>& sums) {
    if (type == Type::F32) return loadSums(sums, registers[0], registers[1]);
    Core even, odd;
    for (unsigned i = 0; i < kCoreWords; ++i) {
      even[i] = std::bit_cast<Word>(semantics::widen<semantics::kF16>(registers[0][i]));
      odd[i] = std::bit_cast<Word>(semantics::widen<semantics::kF16>(registers[0][i] >> 16));
    }
    loadSums(sums, even.data(), odd.data());
  }

  static void store(Type type, const Sums<float>& sums, Word* const* registers) {
    if (type == Type::F32) return storeSums(sums, registers[0], registers[1]);
    Core even, odd;
    storeSums(sums, even.data(), odd.data());
    Word* const halves = registers[0];
    for (unsigned i = 0; i < kCoreWords; ++i) {
      halves[i] = semantics::narrow<semantics::kF16>(std::bit_cast<float>(even[i])) |
                  semantics::narrow<semantics::kF16>(std::bit_cast<float>(odd[i])) << 16;
    }
  }
};

}  // namespace ocelot::matrix
