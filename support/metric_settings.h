// What the stock trace generators measure, and where they write. See docs/metrics.md.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ocelot {

struct IndexRange {
  std::uint64_t first = 0, last = UINT64_MAX;

  bool holds(std::uint64_t index) const { return index >= first && index <= last; }
  bool operator==(const IndexRange&) const = default;
};

struct CacheSettings {
  bool instructions = false;
  unsigned bytes = 8192, lineBytes = 64, ways = 1;
  unsigned hitTime = 1, missTime = 200, writebackTime = 50;

  bool operator==(const CacheSettings&) const = default;
};

struct InstructionTraceSettings {
  IndexRange launches, blocks, threads;
  std::vector<std::string> opcodes;  // Empty means all.
  std::uint64_t limit = 1000000;     // Of rows. 0 means none.

  bool operator==(const InstructionTraceSettings&) const = default;
};

struct MetricSettings {
  // As expandPath takes them. The second starts at the folder of the first.
  std::string database = "trace/database.trace", timerFile = "traceKernelTimer.json";
  bool memory = false, branch = false, instruction = false, parallelism = false;
  bool sharedComputation = false, cacheSimulator = false, warpSynchronous = false;
  bool kernelTimer = false, basicBlockCount = false, runtimeApiTrace = false;
  bool instructionTrace = false;
  bool hotPaths = false, totalsOnly = true;
  CacheSettings cache;
  InstructionTraceSettings trace;

  bool any() const;
  bool operator==(const MetricSettings&) const = default;
};

struct NamedMetric {
  std::string_view name;
  bool MetricSettings::* enabled;
};

inline constexpr std::array<NamedMetric, 11> kMetrics{{
    {"memory", &MetricSettings::memory},
    {"branch", &MetricSettings::branch},
    {"instruction", &MetricSettings::instruction},
    {"parallelism", &MetricSettings::parallelism},
    {"sharedComputation", &MetricSettings::sharedComputation},
    {"cacheSimulator", &MetricSettings::cacheSimulator},
    {"warpSynchronous", &MetricSettings::warpSynchronous},
    {"kernelTimer", &MetricSettings::kernelTimer},
    {"basicBlockCount", &MetricSettings::basicBlockCount},
    {"runtimeApiTrace", &MetricSettings::runtimeApiTrace},
    {"instructionTrace", &MetricSettings::instructionTrace},
}};

inline bool MetricSettings::any() const {
  for (const NamedMetric& metric : kMetrics) {
    if (this->*metric.enabled) return true;
  }
  return false;
}

}  // namespace ocelot
