// The tables that turn a uniform value in (0, 1] into a Poisson value.
#pragma once

#include <cstdint>
#include <vector>

namespace ocelot::libraries::curand {

// Fails the call unless cuRAND takes this mean.
void requirePoissonMean(double mean);

// From this mean on, most generators round a normal value instead.
inline constexpr double kPoissonIsNormalFrom = 2000;

// Covers every value whose probability a double can hold.
struct PoissonTable {
  explicit PoissonTable(double lambda);

  // Walker's method: each value has an equal column, and gives what is over its limit to an alias.
  std::uint32_t byAlias(double uniform) const;
  // This keeps the order of the uniform values.
  std::uint32_t byInversion(double uniform) const;

  double mean;
  std::uint32_t least = 0;  // The tables start at this value.
  std::vector<double> cumulative, limits;
  std::vector<std::uint32_t> aliases;
};

}  // namespace ocelot::libraries::curand
