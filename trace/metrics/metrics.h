// The stock generators, which measure a program. See docs/metrics.md.
#pragma once

#include <memory>
#include <vector>

#include "ocelot/trace/generator.h"
#include "support/metric_settings.h"

namespace ocelot::metrics {

class Output;

using Generators = std::vector<std::shared_ptr<Generator>>;

// What every stock generator is made with.
struct Setup {
  MetricSettings settings;
  std::shared_ptr<GeneratorServices> services;
  std::shared_ptr<Output> output;
};

// Those that the settings enable.
Generators makeGenerators(const MetricSettings& settings,
                          std::shared_ptr<GeneratorServices> services);

void addInstructionMetrics(const Setup& setup, Generators& generators);
void addControlMetrics(const Setup& setup, Generators& generators);
void addMemoryMetrics(const Setup& setup, Generators& generators);
void addLogs(const Setup& setup, Generators& generators);

}  // namespace ocelot::metrics
