// What a plan transforms, and where its elements lie.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ocelot/trace/work_events.h"

namespace ocelot::libraries::cufft {

// Everything has four axes: the batch, then three that are transformed. A lower rank has ones
// first.
inline constexpr std::size_t kAxes = 4, kLastAxis = kAxes - 1;
using Extents = std::array<std::uint64_t, kAxes>;

inline std::uint64_t product(const Extents& e) { return e[0] * e[1] * e[2] * e[3]; }

struct Layout {
  Extents extents{};
  Extents strides{};        // In numbers, of which a complex element has two.
  std::uint64_t width = 1;  // The numbers in an element.

  static Layout packed(const Extents& extents, std::uint64_t width);

  // The numbers from the first to the last.
  std::uint64_t span() const;
  // The bytes of the elements, and no others.
  std::vector<Box> boxes(Address first, std::uint64_t numberBytes) const;
};

enum class Precision : std::uint8_t { Half, BFloat, Single, Double };
enum class Mapping : std::uint8_t { ComplexToComplex, RealToComplex, ComplexToReal };

struct Problem {
  Precision precision = Precision::Single;
  Mapping mapping = Mapping::ComplexToComplex;
  Extents sizes{1, 1, 1, 1};
  // Those of the advanced layout, in elements.
  std::optional<Extents> inputStrides, outputStrides;

  std::uint64_t numberBytes() const;
  Layout input(bool inPlace) const;
  Layout output(bool inPlace) const;
};

}  // namespace ocelot::libraries::cufft
