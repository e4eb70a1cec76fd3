// Derives the special function unit's tables from sweeps of a real GPU. See README.md.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <fstream>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "executive/semantics/approximate_reduction.h"
#include "scripts/approximations/sweep.h"

namespace {

using namespace ocelot::semantics;
using ocelot::sweep::kBlockSize;

// The GPU's result says that the interpolated value at `offset` is in [low, low + width).
struct Sample {
  std::uint32_t offset;
  double low, width;
};

// Where an operand falls in a table. One with a negative `fractionBits` says nothing about it.
struct Place {
  std::uint32_t position;
  int fractionBits;
};

struct Function {
  std::string table, meaning, form;
  std::vector<std::uint32_t> blocks;
  std::size_t segmentCount;
  std::function<Place(std::uint32_t operand)> placeOf;
  double narrowestWidth = 1;  // More if the unit drops low bits before it normalises.
};

struct Segment {
  std::int64_t slope = 0, curvature = 0;
  std::int64_t lowestConstant = std::numeric_limits<std::int64_t>::min();
  std::int64_t highestConstant = std::numeric_limits<std::int64_t>::max();

  // The lowest C0 that has this low byte. It fits the samples if it is at most the highest.
  std::int64_t constant(int lowByte) const {
    return lowestConstant + ((lowByte - lowestConstant) & 0xff);
  }
};

std::vector<std::vector<Sample>> readSamples(const std::string& folder, const Function& function) {
  std::vector<std::vector<Sample>> samples(function.segmentCount);
  std::vector<float> results(kBlockSize);
  for (const std::uint32_t block : function.blocks) {
    const std::string path = fmt::format("{}/{}-{}", folder, function.form, block);
    std::ifstream file(path, std::ios::binary);
    if (!file.read(reinterpret_cast<char*>(results.data()), sizeof(float) * kBlockSize)) {
      throw std::runtime_error("cannot read a whole block from " + path);
    }
    for (std::uint32_t i = 0; i < kBlockSize; ++i) {
      const Place place = function.placeOf(block * kBlockSize + i);
      if (place.fractionBits < 0) continue;
      const auto scale = static_cast<double>(std::int64_t{1} << place.fractionBits);
      const auto next = std::bit_cast<float>(std::bit_cast<std::uint32_t>(results[i]) + 1);
      samples.at(place.position >> kOffsetBits)
          .push_back({place.position & kOffsetMask, results[i] * scale,
                      std::max((double{next} - results[i]) * scale, function.narrowestWidth)});
    }
  }
  return samples;
}

// Least squares, by Gaussian elimination. Gives the unrounded C1 and C2.
std::array<double, 2> estimateFactors(const std::vector<Sample>& samples) {
  std::array<std::array<double, 4>, 3> equations{};
  for (const Sample& sample : samples) {
    const std::array<double, 4> terms{1, 1.0 * sample.offset, 1.0 * truncatedSquare(sample.offset),
                                      sample.low + sample.width / 2 - samples.front().low};
    for (unsigned i = 0; i < 3; ++i) {
      for (unsigned j = 0; j < 4; ++j) equations[i][j] += terms[i] * terms[j];
    }
  }
  for (unsigned pivot = 0; pivot < 3; ++pivot) {
    for (unsigned i = 0; i < 3; ++i) {
      const double factor = i == pivot ? 0 : equations[i][pivot] / equations[pivot][pivot];
      for (unsigned j = 0; j < 4; ++j) equations[i][j] -= factor * equations[pivot][j];
    }
  }
  return {equations[1][3] / equations[1][1], equations[2][3] / equations[2][2]};
}

// Tries the integers near the estimate, until some C0 explains every sample.
Segment fit(const std::vector<Sample>& samples) {
  const auto [slope, curvature] = estimateFactors(samples);
  constexpr std::array kSteps{0, -1, 1, -2, 2, -3, 3, -4, 4};
  for (const int slopeStep : kSteps) {
    for (const int curvatureStep : kSteps) {
      Segment segment{std::llround(slope) + slopeStep, std::llround(curvature) + curvatureStep};
      const bool fits = std::ranges::all_of(samples, [&](const Sample& sample) {
        const std::int64_t rest =
            segment.slope * sample.offset + segment.curvature * truncatedSquare(sample.offset);
        const auto low = static_cast<std::int64_t>(sample.low) - rest;
        const auto high = low + static_cast<std::int64_t>(sample.width) - 1;
        segment.lowestConstant = std::max(segment.lowestConstant, low);
        segment.highestConstant = std::min(segment.highestConstant, high);
        return segment.lowestConstant <= segment.highestConstant;
      });
      if (fits) return segment;
    }
  }
  throw std::runtime_error("no quadratic gives the results of a segment");
}

int commonLowByte(const std::vector<Segment>& segments) {
  for (int lowByte = 0; lowByte < 256; ++lowByte) {
    const auto fits = [&](const Segment& s) { return s.constant(lowByte) <= s.highestConstant; };
    if (std::ranges::all_of(segments, fits)) return lowByte;
  }
  throw std::runtime_error("the segments share no low byte of C0");
}

std::uint64_t field(std::int64_t magnitude, unsigned bits) {
  if (magnitude >> bits != 0) throw std::runtime_error("a coefficient does not fit its field");
  return magnitude;
}

void printTable(const Function& function, const std::vector<Segment>& segments) {
  const int slopeSign = segments[0].slope < 0 ? -1 : 1;
  const int curvatureSign = segments[0].curvature < 0 ? -1 : 1;
  const int lowByte = commonLowByte(segments);
  fmt::print("\n// {}\ninline constexpr InterpolationTable<{}> {}{{{}, {}, {:#04x}, {{",
             function.meaning, segments.size(), function.table, slopeSign, curvatureSign, lowByte);
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const Segment& segment = segments[i];
    const std::uint64_t factors = field(segment.curvature * curvatureSign, 32 - kSlopeBits)
                                      << kSlopeBits |
                                  field(segment.slope * slopeSign, kSlopeBits);
    fmt::print("{}{:#018x},", i % 4 == 0 ? "\n    " : " ",
               factors << 32 | static_cast<std::uint32_t>(segment.constant(lowByte) >> 8));
  }
  fmt::print("\n}}}};\n");
}

constexpr std::uint32_t kOne = 127U << 23;

// The unit does not interpolate for an operand of 1 in rsqrt and lg2.
Place exceptOne(std::uint32_t operand, int fractionBits) {
  return {operand - kOne, operand == kOne ? -1 : fractionBits};
}

Place sinePlace(std::uint32_t operand) {
  const std::uint32_t phase = phaseOf(operand);
  const bool isNew = phase != phaseOf(operand - 1);
  return {phase, isNew && phase < kQuarterTurn ? 37 : -1};
}

Place tanhPlace(std::uint32_t operand) {
  const auto magnitude = static_cast<std::int32_t>(operand);
  const bool isNew = tanhPosition(magnitude) != tanhPosition(magnitude - 1);
  return {tanhPosition(magnitude), isNew ? tanhFractionBits(magnitude) : -1};
}

std::vector<std::uint32_t> blocksBetween(std::uint32_t first, std::uint32_t last) {
  std::vector<std::uint32_t> blocks;
  while (first <= last) blocks.push_back(first++);
  return blocks;
}

std::vector<Function> functions() {
  // clang-format off
  return {
      {"kReciprocalTable", "2^40 / x, for x from 1 to 2.", "rcp.approx.ftz.f32", {127}, 128,
       [](std::uint32_t operand) { return Place{(operand - kOne) * 2, 40}; }},
      {"kReciprocalRootTable", "2^40 / sqrt(x), for x from 1 to 2 and from 2 to 4.",
       "rsqrt.approx.ftz.f32", {127, 128}, 128,
       [](std::uint32_t operand) { return exceptOne(operand, 40); }},
      {"kRootTable", "2^40 * (sqrt(x) - 1), for x from 1 to 2 and from 2 to 4.",
       "sqrt.approx.ftz.f32", {127, 128}, 128,
       [](std::uint32_t operand) { return Place{operand - kOne, 40}; }},
      {"kLogarithmTable", "2^38 * log2(x), for x from 1 to 2.", "lg2.approx.ftz.f32", {127}, 64,
       [](std::uint32_t operand) { return exceptOne(operand, 38); }, 4},
      {"kExponentialTable", "2^38 * 2^x, for x from 0 to 1.", "ex2.approx.ftz.f32", {127}, 64,
       [](std::uint32_t operand) { return Place{operand - kOne, 37}; }},
      {"kSineTable", "2^37 * sin(x), over a quarter of a turn.", "sin.approx.ftz.f32",
       blocksBetween(120, 127), 64, sinePlace},
      {"kTanhTable", "tanh(x), placed by tanhPosition, with tanhFractionBits.", "tanh.approx.f32",
       blocksBetween(119, 129), tanhPosition(kTanhEnd) >> kOffsetBits, tanhPlace},
  };
  // clang-format on
}

void printHeader(const std::string& folder) {
  fmt::print(
      "// Generated by scripts/approximations/derive.cpp from sweeps of a real GPU.\n"
      "#pragma once\n\n#include \"executive/semantics/interpolation.h\"\n\n"
      "namespace ocelot::semantics {{\n\n// clang-format off\n");
  for (const Function& function : functions()) {
    fmt::print(stderr, "{}\n", function.form);
    std::vector<Segment> segments;
    for (const auto& samples : readSamples(folder, function)) segments.push_back(fit(samples));
    printTable(function, segments);
  }
  fmt::print("\n// clang-format on\n\n}}  // namespace ocelot::semantics\n");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 2) {
    printHeader(argv[1]);
    return 0;
  }
  for (const Function& function : functions()) {
    for (const std::uint32_t block : function.blocks) fmt::print("{}-{}\n", function.form, block);
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "derive: {}\n", error.what());
  return 1;
}
