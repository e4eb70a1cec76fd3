// Products of f16, bf16, tf32 and fp8. They need the host's default floating-point mode.
#pragma once

#include "executive/matrix/aligned_sum.h"
#include "executive/semantics/floating.h"

namespace ocelot::matrix {

constexpr bool isFp8(Type type) { return type == Type::E4M3 || type == Type::E5M2; }

// The arithmetic for multiplyBlocks. A core of fp8 gives two slabs, one from each half of its
// words. A tf32 is paired with a zero.
class FloatArithmetic {
 public:
  static constexpr unsigned kMostSlabsPerCore = 2;
  static unsigned slabsPerCore(Type type) { return isFp8(type) ? 2 : 1; }

  static void unpack(const Product& product, Type type, const Word* core, bool negates,
                     Slab* slabs) {
    const Word signs = negates ? 0x80008000 : 0;
    if (type == Type::F16) return unpackPairs<semantics::kF16>(core, signs, *slabs);
    if (type == Type::BF16) return unpackPairs<semantics::kBF16>(core, signs, *slabs);
    if (type == Type::TF32) return unpackTf32(core, signs << 16, *slabs);
    for (unsigned half = 0; half < 2; ++half) {
      const Core pairs = bytePairs(core, half);
      if (type == Type::E5M2) {
        unpackPairs<semantics::kE5M2>(pairs.data(), signs, slabs[half]);
      } else {
        unpackPairs<semantics::kE4M3>(pairs.data(), signs, slabs[half]);
        if (product.steps == Product::Steps::ThroughHalves) normalise(slabs[half]);
      }
    }
  }

  static void markAbsent(Type type, const Core& stored, Slab* slabs) {
    for (unsigned half = 0; half < slabsPerCore(type); ++half) {
      const Core pairs = isFp8(type) ? bytePairs(stored.data(), half) : stored;
      const auto marks = std::bit_cast<Halves>(pairs);
      for (unsigned i = 0; i < marks.size(); ++i) {
        slabs[half].exponents[i] = marks[i] == 0 ? kAbsent : slabs[half].exponents[i];
      }
    }
  }

  static void multiply(const Product& product, const Slab* a, const Slab* b, const Word* const* c,
                       Word* const* d) {
    const PairSet all = pairsOfSlabs(product.chunks * slabsPerCore(product.a));
    const bool throughHalves = product.steps == Product::Steps::ThroughHalves;
    const Summation how{isFp8(product.a) && !throughHalves ? kKeptBitsOfFp8 : kKeptBits,
                        product.c == Type::F16 && product.d == Type::F16};
    Sums<float> sums, addends;
    load(product.c, c, sums);
    if (throughHalves) {
      addends = sums;
      sums.fill(0);
    }
    for (PairSet left = all; left != 0;) {
      const PairSet step = nextStep(product, left);
      addProducts(a, b, step, how, sums);
      left &= ~step;
    }
    if (throughHalves) {
      for (unsigned i = 0; i < kBlockSums; ++i) sums[i] = semantics::addFloats(sums[i], addends[i]);
    }
    store(product.d, sums, d);
  }

 private:
  using Halves = std::array<std::int16_t, 2 * kCoreWords>;

  static PairSet nextStep(const Product& product, PairSet left) {
    if (product.steps == Product::Steps::One) return left;
    // Through halves, the steps take turns at the pairs that A stores.
    const PairSet turns = product.sparse ? 0x55555555 : 0x0f0f0f0f;
    const PairSet first = product.steps == Product::Steps::EachChunk ? pairsOfSlabs(1) : turns;
    return left & first << std::countr_zero(left);
  }

  // Two bytes of each word, each at the top of a half.
  static Core bytePairs(const Word* core, unsigned half) {
    Core pairs;
    for (unsigned i = 0; i < kCoreWords; ++i) {
      const Word two = core[i] >> 16 * half;
      pairs[i] = (two & 0xff) << 8 | (two & 0xff00) << 16;
    }
    return pairs;
  }

  // For an element at the top of a word.
  template <semantics::FloatFormat Format>
  static float valueOf(Word word) {
    constexpr unsigned kShift = semantics::kF32.exponentBits - Format.exponentBits;
    constexpr Word kMask = 0x80000000 | Format.nan() << (23 - Format.fractionBits);
    constexpr auto kRebias = std::bit_cast<float>(Word{254 - Format.bias()} << 23);
    const auto value = std::bit_cast<float>(static_cast<std::int32_t>(word) >> kShift & kMask);
    return kShift == 0 ? value : value * kRebias;
  }

  // For elements at the top of each half of each word.
  template <semantics::FloatFormat Format>
  static void findExponents(const Word* pairs, Slab& slab) {
    constexpr auto kLargest = static_cast<std::int16_t>(Format.largest() << (16 - Format.bits()));
    for (unsigned i = 0; i < slab.exponents.size(); ++i) {
      const auto half = loadVector<std::int16_t>(reinterpret_cast<const char*>(pairs) + 2 * i);
      const auto magnitude = static_cast<std::int16_t>(half & 0x7fff);
      const auto field = static_cast<std::int16_t>(magnitude >> (15 - Format.exponentBits));
      auto exponent = static_cast<std::int16_t>(std::max<std::int16_t>(field, 1) - Format.bias());
      exponent = magnitude == 0 ? kZero : exponent;
      slab.exponents[i] = magnitude > kLargest ? kSpecial : exponent;
    }
  }

  template <semantics::FloatFormat Format>
  static void unpackPairs(const Word* __restrict pairs, Word signs, Slab& __restrict slab) {
    for (unsigned i = 0; i < kCoreWords; ++i) {
      slab.values[0][i] = valueOf<Format>((pairs[i] ^ signs) << 16);
      slab.values[1][i] = valueOf<Format>(pairs[i] ^ signs);
    }
    findExponents<Format>(pairs, slab);
  }

  static void unpackTf32(const Word* __restrict core, Word sign, Slab& __restrict slab) {
    Core likeBf16;  // With the same exponent, and a fraction that is zero only if the tf32's is.
    for (unsigned i = 0; i < kCoreWords; ++i) {
      slab.values[0][i] = valueOf<semantics::kTF32>(core[i] ^ sign);
      slab.values[1][i] = 0;
      likeBf16[i] = core[i] >> 16 | (core[i] >> semantics::kTF32Padding & 7);
    }
    findExponents<semantics::kBF16>(likeBf16.data(), slab);
  }

  // The subnormals of e4m3 are normal in f16.
  static void normalise(Slab& slab) {
    for (unsigned i = 0; i < kCoreWords; ++i) {
      for (unsigned part = 0; part < 2; ++part) {
        const auto field = std::bit_cast<Word>(slab.values[part][i]) >> 23 & 0xff;
        const auto own = static_cast<std::int16_t>(field - semantics::kF32.bias());
        std::int16_t& exponent = slab.exponents[2 * i + part];
        exponent = exponent == kSpecial ? kSpecial : std::min(exponent, own);
      }
    }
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
