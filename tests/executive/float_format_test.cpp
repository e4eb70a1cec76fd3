// The quick, branch-free functions must agree with the exact and general ones.
#include <catch2/catch.hpp>
#include <cmath>
#include <random>

#include "executive/semantics/convert.h"
#include "executive/semantics/half.h"

namespace ocelot::semantics {
namespace {

using ptx::Type;

// Gives the first of `count` seeded random numbers for which `holds` is false, or 0.
template <class Property>
std::uint64_t counterexample(unsigned count, Property holds) {
  std::mt19937_64 random(1);
  while (count-- > 0) {
    if (const std::uint64_t bits = random(); !holds(bits)) return bits;
  }
  return 0;
}

template <FloatFormat Format>
void checkEveryHalf(Type type) {
  const Conversion toHalf{type, Type::F32}, toSingle{Type::F32, type};
  unsigned wrong = 0;
  for (std::uint32_t half = 0; half <= 0xffff; ++half) {
    const auto single = std::bit_cast<std::uint32_t>(widen<Format>(half | 0xabcd0000));
    wrong += Format.isNan(half) ? !kF32.isNan(single) : single != toSingle(half);
    const auto next = std::bit_cast<std::uint32_t>(widen<Format>(half + 1));
    const auto tie = std::bit_cast<std::uint32_t>(std::bit_cast<float>(single) / 2 +
                                                  std::bit_cast<float>(next) / 2);
    for (const std::uint32_t bits : {single, single + 1, tie - 1, tie, tie + 1}) {
      wrong += narrow<Format>(std::bit_cast<float>(bits)) != toHalf(bits);
    }
  }
  CHECK(wrong == 0);
}

template <class Integer, class Float>
void checkTruncation(Type to, Type from) {
  const Conversion exact{to, from, Rounding::Zero, true};
  const auto agrees = [&](Float value) {
    using Bits = std::conditional_t<sizeof value == 4, std::uint32_t, std::uint64_t>;
    return truncateToInteger<Integer>(value) == Integer(exact(std::bit_cast<Bits>(value)));
  };
  CHECK(counterexample(20000, [&](std::uint64_t bits) {
          const Float power = std::ldexp(Float(1), bits % 70);
          const auto any = static_cast<Float>(std::bit_cast<double>(bits));
          return agrees(power) && agrees(-power) && agrees(std::nextafter(power, Float(0))) &&
                 agrees(any) && agrees(static_cast<std::int64_t>(bits) / power);
        }) == 0);
}

TEST_CASE("Rounding gives the known bits at the limits of each format") {
  struct Row {
    FloatFormat format;
    double value;
    Rounding rounding;
    std::uint64_t bits;
  };
  const Row rows[] = {
      {kF16, 65519, Rounding::Nearest, 0x7bff},
      {kF16, 65520, Rounding::Nearest, 0x7c00},
      {kF16, 1e300, Rounding::Zero, 0x7bff},
      {kF16, -1e300, Rounding::Down, 0xfc00},
      {kF16, 0x1p-25, Rounding::Nearest, 0},
      {kF16, 0x3p-25, Rounding::Nearest, 2},
      {kF16, 1e-300, Rounding::Up, 1},
      {kF16, -1e-300, Rounding::Up, 0x8000},
      {kBF16, 0x1.01p0, Rounding::Nearest, 0x3f80},
      {kBF16, 0x1.03p0, Rounding::Nearest, 0x3f82},
      {kE4M3, 448, Rounding::Nearest, 0x7e},
      {kE4M3, 0x1p-9, Rounding::Nearest, 1},
      {kE5M2, 57344, Rounding::Nearest, 0x7b},
      {kTF32, 1, Rounding::Zero, 0x3f800000 >> 13},
  };
  for (const Row& row : rows) {
    CAPTURE(row.value);
    const Unpacked value = unpack(kF64, std::bit_cast<std::uint64_t>(row.value));
    CHECK(pack(row.format, value, row.rounding) == row.bits);
  }
}

TEST_CASE("Rounding to nearest agrees with the host's") {
  CHECK(counterexample(100000, [](std::uint64_t bits) {
          const double value = std::ldexp(static_cast<std::int64_t>(bits), bits % 300 - 220);
          const Unpacked unpacked = unpack(kF64, std::bit_cast<std::uint64_t>(value));
          return pack(kF32, unpacked, Rounding::Nearest) ==
                 std::bit_cast<std::uint32_t>(static_cast<float>(value));
        }) == 0);
}

TEST_CASE("Quick conversions of halves agree with exact ones, at every value and tie") {
  checkEveryHalf<kF16>(Type::F16);
  checkEveryHalf<kBF16>(Type::BF16);
}

TEST_CASE("Quick conversions to integers agree with exact ones") {
  checkTruncation<std::int32_t, float>(Type::S32, Type::F32);
  checkTruncation<std::uint32_t, double>(Type::U32, Type::F64);
  checkTruncation<std::int64_t, double>(Type::S64, Type::F64);
  checkTruncation<std::uint64_t, float>(Type::U64, Type::F32);
}

TEST_CASE("fma of halves rounds once") {
  // Each product is a tie, which an addend far too small for a float's sum must decide.
  CHECK(fmaHalves<kF16>(0x4200, 0x3c01, 0x0001) == 0x4202);
  CHECK(fmaHalves<kF16>(0x4200, 0x3c01, 0x8001) == 0x4201);
  CHECK(fmaHalves<kBF16>(0x4040, 0x3f81, 0x0001) == 0x4042);
  CHECK(fmaHalves<kBF16>(0x4040, 0x3f81, 0x8001) == 0x4041);
}

}  // namespace
}  // namespace ocelot::semantics
