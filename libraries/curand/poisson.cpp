#include "libraries/curand/poisson.h"

#include <curand.h>
#include <curand_discrete.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

#include "libraries/frame/entry.h"

namespace ocelot::libraries::curand {
namespace {

double probability(double mean, std::uint32_t value) {
  int sign = 0;
  return std::exp(-mean + value * std::log(mean) - lgamma_r(value + 1.0, &sign));
}

// Sweeps upward, again and again, filling each short column from the last that has enough. Another
// order would give the same distribution, but not cuRAND's values.
void findAliases(std::vector<double> heights, PoissonTable& table) {
  const auto count = static_cast<std::uint32_t>(heights.size());
  const double full = 1.0 / count;
  for (std::uint32_t i = 0; i < count; ++i) {
    table.aliases.push_back(i);
    table.limits.push_back((i + 1) * full);
  }
  std::uint32_t donors = count;
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::uint32_t i = 0; i < count; ++i) {
      if (heights[i] >= full || table.aliases[i] != i) continue;
      while (donors > 0 && heights[donors - 1] < full) --donors;
      if (donors == 0) return;
      table.aliases[i] = donors - 1;
      table.limits[i] = i * full + heights[i];
      heights[donors - 1] -= full - heights[i];
      changed = true;
    }
  }
}

// What curand_discrete() reads in a kernel. The limits and then the aliases follow it.
struct DeviceTable {
  curandDiscreteDistribution_st distribution;
  curandDistributionM2Shift_st range;
  curandHistogramM2_st columns;
};

DeviceTable* copyToDevice(double mean) {
  DeviceTable host{};
  std::vector<std::byte> bytes(sizeof host);
  const auto append = [&bytes](const auto& values) {
    const auto added = std::as_bytes(std::span(values));
    bytes.insert(bytes.end(), added.begin(), added.end());
  };
  if (mean < kPoissonIsNormalFrom) {
    const PoissonTable table(mean);
    host.distribution.method = CURAND_M2;
    host.range.shift = table.least;
    host.range.length = static_cast<unsigned>(table.limits.size());
    append(table.limits);
    append(table.aliases);
  } else {
    host.distribution = {.stddev = std::sqrt(mean), .mean = mean, .method = CURAND_DISCRETE_GAUSS};
  }
  DeviceTable* device = nullptr;
  require(cudaMalloc(&device, bytes.size()) == cudaSuccess, CURAND_STATUS_ALLOCATION_FAILED);
  host.distribution.M2 = &device->range;
  host.range.histogram = &device->columns;
  host.columns.V = reinterpret_cast<double*>(device + 1);
  host.columns.K = reinterpret_cast<unsigned*>(host.columns.V + host.range.length);
  std::memcpy(bytes.data(), &host, sizeof host);
  requireCuda(cudaMemcpy(device, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
  // The copy may still be under way, and kernels in any stream may read it.
  requireCuda(cudaStreamSynchronize(nullptr));
  return device;
}

}  // namespace

void requirePoissonMean(double mean) {
  require(mean > 0 && mean <= 400000, CURAND_STATUS_OUT_OF_RANGE);
}

PoissonTable::PoissonTable(double lambda) : mean(lambda), least(static_cast<std::uint32_t>(mean)) {
  while (least > 0 && probability(mean, least - 1) > 0) --least;
  for (std::uint32_t value = least; probability(mean, value) > 0; ++value)
    cumulative.push_back(probability(mean, value));
  findAliases(cumulative, *this);
  std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
}

std::uint32_t PoissonTable::byAlias(double uniform) const {
  const auto count = static_cast<std::uint32_t>(limits.size());
  const std::uint32_t column = std::min(static_cast<std::uint32_t>(uniform * count), count - 1);
  return least + (uniform < limits[column] ? column : aliases[column]);
}

std::uint32_t PoissonTable::byInversion(double uniform) const {
  const auto found = std::ranges::lower_bound(cumulative, std::min(uniform, cumulative.back()));
  return least + static_cast<std::uint32_t>(found - cumulative.begin());
}

OCELOT_API curandStatus_t curandCreatePoissonDistribution(double lambda,
                                                          curandDiscreteDistribution_t* result) {
  return curandStatus_t(enter(__func__, [&] {
    require(result != nullptr, CURAND_STATUS_NOT_INITIALIZED);
    requirePoissonMean(lambda);
    *result = &copyToDevice(lambda)->distribution;
  }));
}

OCELOT_API curandStatus_t curandDestroyDistribution(curandDiscreteDistribution_t distribution) {
  return curandStatus_t(enter(__func__, [&] {
    require(distribution != nullptr, CURAND_STATUS_NOT_INITIALIZED);
    requireCuda(cudaFree(distribution));
  }));
}

}  // namespace ocelot::libraries::curand
