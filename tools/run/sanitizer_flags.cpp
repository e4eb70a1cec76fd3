#include "tools/run/sanitizer_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/diagnostics.h"
#include "support/text.h"

namespace ocelot::tools {
namespace {

constexpr std::string_view kNumber = "N";
constexpr std::string_view kApiKey = "trace.apiChecker.enabled";
constexpr std::string_view kLeakKey = "trace.leakChecker.enabled";
constexpr std::string_view kAsynchronousKey = "executive.asynchronousKernelLaunch";

struct Meaning {
  std::string_view names;
  std::string_view values;  // Empty if it takes none.
  std::string_view key;     // Empty if Ocelot does that anyway, or has no need of it.
  std::string_view setting;
};

// The first row that has the flag and its value holds.
constexpr Meaning kMeanings[] = {
    {"--tool", "memcheck", "--tool", "memory,api"},
    {"--tool", "racecheck", "--tool", "race"},
    {"--tool", "initcheck", "--tool", "init"},
    {"--tool", "synccheck", "--tool", "sync"},
    {"--leak-check", "full", kLeakKey, "true"},
    {"--leak-check", "no", kLeakKey, "false"},
    {"--report-api-errors", "all, explicit", kApiKey, "true"},
    {"--report-api-errors", "no", kApiKey, "false"},
    {"--force-blocking-launches", "", kAsynchronousKey, "false"},
    {"--force-synchronization-limit", "1", kAsynchronousKey, "false"},
    {"-q, --quiet", "", "--quiet", "true"},
    {"--padding, --force-synchronization-limit, --launch-timeout, --max-connections, --port, "
     "--num-cuda-barriers, --racecheck-num-workers, --racecheck-deadlock-timeout",
     kNumber},
    {"-c, --launch-count, -s, --launch-skip, --num-callers-device, --num-callers-host", "0"},
    {"--check-bulk-copy, --check-device-heap, --check-api-memory-access, --racecheck-memcpy-async, "
     "--backtrace-short",
     "yes"},
    {"--require-cuda-init, --racecheck-trace-sync, --racecheck-continue-on-deadlock, --nvtx, "
     "--strip-paths, --check-warpgroup-mma",
     "no"},
    {"--check-exit-code", "yes, no"},
    {"--track-stream-ordered-races", "all"},
    {"--target-processes", "all"},
    {"--mode", "launch-and-attach"},
    {"--language", "c"},
    {"--demangle", "full"},
    {"--destroy-on-device-error", "context"},
    {"--show-backtrace", "yes, host, device"},
    {"--print-level, --racecheck-detect-level", "info, warn, error"},
    {"--racecheck-report", "all, hazard, analysis"},
    {"--initcheck-address-space", "global, shared, all"},
    {"--ignore-getprocaddress-notfound, --kill", ""},
};

struct Refusal {
  std::string_view names, advice;
};

constexpr Refusal kRefusals[] = {
    {"--save, --xml, --read, --save-session-details, --print-session-details",
     "--report writes the findings as JSON, and --sarif as SARIF"},
    {"--generate-coredump, --coredump-name, --coredump-behavior", "Ocelot writes no core dumps"},
    {"--track-unused-memory, --unused-memory-threshold, --unused-shared-memory-report-limit, "
     "--check-optix, --check-optix-leaks, --check-cache-control, --detect-missing-module-unload, "
     "--report-device-side-allocation-failure, --missing-barrier-init-is-fatal",
     "Ocelot has no such check"},
    {"--injection-path, --injection-path32, --support-32bit, --preload-library",
     "Ocelot loads its own libraries, and keeps those in LD_PRELOAD"},
    {"--target-processes-filter", "every process is checked; --kernel-name chooses kernels"},
    {"--prefix", "messages always start with ==Ocelot=="},
};

bool lists(std::string_view list, std::string_view item) {
  return std::ranges::count(splitList(list), item) != 0;
}

bool accepts(const Meaning& meaning, const std::optional<std::string>& value) {
  if (meaning.values.empty() || !value) return meaning.values.empty() && !value;
  if (meaning.values != kNumber) return lists(meaning.values, lowerCase(*value));
  return !value->empty() && value->find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

bool isSanitizerFlag(std::string_view name) {
  const auto hasIt = [name](const auto& row) { return lists(row.names, name); };
  return std::ranges::any_of(kMeanings, hasIt) || std::ranges::any_of(kRefusals, hasIt);
}

bool sanitizerFlagTakesValue(std::string_view name) {
  return std::ranges::any_of(kMeanings, [name](const Meaning& meaning) {
    return lists(meaning.names, name) && !meaning.values.empty();
  });
}

bool applySanitizerFlag(std::string_view name, const std::optional<std::string>& value,
                        FlagValues& flags) {
  for (const Refusal& refusal : kRefusals) {
    if (!lists(refusal.names, name)) continue;
    throw Error(fmt::format("compute-sanitizer's {} is not supported: {}", name, refusal.advice));
  }
  std::vector<std::string> choices;
  for (const Meaning& meaning : kMeanings) {
    if (!lists(meaning.names, name)) continue;
    if (accepts(meaning, value)) {
      if (!meaning.key.empty()) flags[std::string(meaning.key)] = meaning.setting;
      return true;
    }
    choices.emplace_back(meaning.values.empty()      ? "no value"
                         : meaning.values == kNumber ? "a number"
                                                     : meaning.values);
  }
  if (choices.empty()) return false;
  if (!value) throw Error(fmt::format("{}: expected a value ({})", name, joined(choices)));
  throw Error(fmt::format("{} {} is not supported: here it takes {}", name, printable(*value, 60),
                          joined(choices)));
}

void resolveTool(FlagValues& flags, bool standsIn) {
  const auto tool = flags.find("--tool");
  if (tool != flags.end()) {
    std::string& checks = flags["--check"];
    checks += (checks.empty() ? "" : ",") + tool->second;
  } else if (standsIn && !flags.contains("--check")) {
    flags.try_emplace(std::string(kApiKey), "true");
  }
}

void printSanitizerSummary(const FlagValues& flags, std::size_t findings) {
  if (flags.contains("--quiet")) return;
  const auto tool = flags.find("--tool");
  const std::string errors = counted(findings, "error");
  printMessage(tool == flags.end() || tool->second != "race"
                   ? "ERROR SUMMARY: " + errors
                   : fmt::format("RACECHECK SUMMARY: {} displayed ({}, 0 warnings)",
                                 counted(findings, "hazard"), errors));
}

}  // namespace ocelot::tools
