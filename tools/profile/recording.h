// What a profiled run did, as the launcher reads it from the log. Times count from the run's start.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "trace/profiler/log.h"

namespace ocelot::profiler {

inline constexpr std::uint32_t kNone = UINT32_MAX;

using NameId = std::uint32_t;  // An index in Recording::names.

// These come first among the names.
enum FixedName : std::uint8_t { kIdleName, kUnsampledName, kStartName, kOcelotName };

struct Span {
  Time begin = 0, end = 0;

  Time duration() const { return end - begin; }
};

struct DeviceWork : Span {
  const Work* record = nullptr;
  NameId name = 0;
  int process = 0;
  std::uint32_t source = 0;
  std::uint32_t blocker = kNone;               // The earlier work that held it back the longest.
  std::uint32_t thread = kNone, call = kNone;  // That submitted it.
};

struct HostCall : Span {
  NameId name = 0;
  std::uint32_t count = 1, source = 0;
  std::uint32_t firstOrder = 0;   // In its thread's. They go on to those of the next call.
  std::uint32_t awaited = kNone;  // Of the work that it waited for, what ended last.
  bool notReady = false;
};

struct HostSample {
  Time time = 0;
  Usage usage{};
  NameId function = kUnsampledName;
};

// A mark is a range of no length.
struct Range : Span {
  NameId name = 0;
};

struct HostThread {
  int process = 0, id = 0;
  std::string name;  // From NVTX.
  // Each by its beginning.
  std::vector<HostCall> calls;
  std::vector<HostSample> samples;
  std::vector<Range> ranges;
  std::vector<const Order*> orders;
};

struct CountedLine {
  std::string kernel;  // Mangled.
  std::string file;
  std::uint32_t number = 0;
  std::string instruction;  // Without line information. The file is then the function.
  LineCounts counts{};
};

struct Recording {
  Time wall = 0;
  bool isTruncated = false;
  std::vector<std::string> names;
  std::map<int, std::string> programs;  // Of the processes.
  std::vector<HostThread> threads;
  std::vector<DeviceWork> work;  // By its beginning.
  std::vector<CountedLine> lines;
};

// The result refers to the log, in which `run` is a span of the monotonic clock. What is damaged is
// left out: the program could write there.
Recording readLog(std::span<const std::byte> log, Span run);

}  // namespace ocelot::profiler
