// Compares the approximate instructions with a GPU's checksums. See scripts/approximations/.
#include "executive/semantics/approximate.h"

#include <xmmintrin.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "executive/emulated/handlers/simd.h"
#include "scripts/approximations/sweep.h"

namespace ocelot::semantics {
namespace {

using Evaluate = std::uint32_t(std::uint32_t index);

template <auto Function>
std::uint32_t ofSingle(std::uint32_t index) {
  return std::bit_cast<std::uint32_t>(Function(std::bit_cast<float>(index)));
}

template <FloatFormat Format, auto Function>
std::uint32_t ofHalves(std::uint32_t index) {
  return packed<onHalf<Format, Function>>(index);
}

template <class T, T Function(T)>
std::uint32_t ofDouble(std::uint32_t index) {
  const T result = Function(std::bit_cast<T>(sweep::wideOperand(index)));
  return sweep::foldWideResult(std::bit_cast<std::uint64_t>(result));
}

template <bool IsFull>
float quotient(float divisor) {
  const std::uint32_t dividend = sweep::dividend(std::bit_cast<std::uint32_t>(divisor));
  return approximateQuotient<IsFull>(std::bit_cast<float>(dividend), divisor);
}

template <Evaluate Function>
std::uint32_t checksumOf(std::uint32_t block) {
  std::uint32_t sum = 0;
  for (std::uint32_t i = 0; i < sweep::kBlockSize; ++i) {
    const std::uint32_t index = block * sweep::kBlockSize + i;
    sum += sweep::checksumTerm(index, Function(index));
  }
  return sum;
}

// Values of the host's floating-point control register.
constexpr unsigned kDefault = _MM_MASK_MASK;
constexpr unsigned kFlushing = kDefault | _MM_FLUSH_ZERO_ON | 0x40;
constexpr unsigned kUnusual = kFlushing | _MM_ROUND_UP;  // For functions that work in any mode.

struct Form {
  std::string name;
  unsigned mode;
  Evaluate* checksum;
};

template <Evaluate Function>
Form form(const char* name, unsigned mode) {
  return {name, mode, emulated::forThisCpu<checksumOf<Function>>()};
}

std::vector<Form> forms() {
  using namespace unit;
  return {
      form<reciprocal<kF32>>("rcp.approx.ftz.f32", kUnusual),
      form<root>("sqrt.approx.ftz.f32", kUnusual),
      form<reciprocalRoot<kF32>>("rsqrt.approx.ftz.f32", kUnusual),
      form<sinusoid<false>>("sin.approx.ftz.f32", kUnusual),
      form<sinusoid<true>>("cos.approx.ftz.f32", kUnusual),
      form<logarithm>("lg2.approx.ftz.f32", kUnusual),
      form<exponential>("ex2.approx.ftz.f32", kUnusual),
      form<hyperbolicTangent>("tanh.approx.f32", kUnusual),
      form<ofSingle<approximateReciprocal>>("rcp.approx.f32", kDefault),
      form<ofSingle<approximateRoot>>("sqrt.approx.f32", kDefault),
      form<ofSingle<approximateReciprocalRoot>>("rsqrt.approx.f32", kDefault),
      form<sinusoid<false>>("sin.approx.f32", kDefault),
      form<sinusoid<true>>("cos.approx.f32", kDefault),
      form<ofSingle<approximateLogarithm>>("lg2.approx.f32", kDefault),
      form<ofSingle<approximateExponential>>("ex2.approx.f32", kDefault),
      form<ofHalves<kF16, exponential>>("ex2.approx.f16x2", kUnusual),
      form<ofHalves<kBF16, exponential>>("ex2.approx.ftz.bf16x2", kUnusual),
      form<ofHalves<kF16, hyperbolicTangent>>("tanh.approx.f16x2", kUnusual),
      form<ofHalves<kBF16, hyperbolicTangent>>("tanh.approx.bf16x2", kUnusual),
      form<ofSingle<quotient<false>>>("div.approx.f32", kDefault),
      form<ofSingle<quotient<false>>>("div.approx.ftz.f32", kFlushing),
      form<ofSingle<quotient<true>>>("div.full.f32", kDefault),
      form<ofSingle<quotient<true>>>("div.full.ftz.f32", kFlushing),
      form<ofDouble<std::uint64_t, onUpperWord<reciprocal<kUpperWord>>>>("rcp.approx.ftz.f64",
                                                                         kUnusual),
      form<ofDouble<std::uint64_t, onUpperWord<reciprocalRoot<kUpperWord>>>>("rsqrt.approx.ftz.f64",
                                                                             kUnusual),
      form<ofDouble<double, refinedReciprocalRoot>>("rsqrt.approx.f64", kDefault),
  };
}

std::map<std::string, std::vector<std::uint32_t>> recordedChecksums() {
  std::map<std::string, std::vector<std::uint32_t>> checksums;
  std::ifstream file(OCELOT_SOURCE_DIR "/tests/executive/approximate_checksums.txt");
  for (std::string name; file >> name;) {
    checksums[name].resize(sweep::kBlockCount);
    for (std::uint32_t& checksum : checksums[name]) file >> std::hex >> checksum;
  }
  return checksums;
}

void compareBlocks(const std::vector<std::uint32_t>& blocks) {
  const auto recorded = recordedChecksums();
  REQUIRE(recorded.size() == forms().size());
  for (const Form& form : forms()) {
    DYNAMIC_SECTION(form.name) {
      for (const std::uint32_t block : blocks) {
        _mm_setcsr(form.mode);
        const std::uint32_t checksum = form.checksum(block);
        _mm_setcsr(kDefault);
        CAPTURE(block);
        CHECK(checksum == recorded.at(form.name).at(block));
      }
    }
  }
}

TEST_CASE("Approximate instructions give a GPU's bits on a sample of exponents", "[approximate]") {
  // Subnormals, from 1 to 2, from 2^126 to 2^127, from -64 to -128, and -infinity with the NaNs.
  compareBlocks({0, 127, 253, 389, 511});
}

TEST_CASE("Approximate instructions give a GPU's bits on whole sweeps", "[.full]") {
  std::vector<std::uint32_t> blocks(sweep::kBlockCount);
  std::iota(blocks.begin(), blocks.end(), 0);
  compareBlocks(blocks);
}

}  // namespace
}  // namespace ocelot::semantics
