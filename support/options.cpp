#include "support/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/text.h"

namespace ocelot {
namespace {

constexpr unsigned kMaxWorkers = 1024;
constexpr std::string_view kDevices = "emulated, llvm, nvidia, amd, remote";
constexpr std::string_view kChecks = "none, all, memory, init, race, sync, stream, leak, api";

[[noreturn]] void expected(std::string_view what, std::string_view value) {
  throw Error(fmt::format("expected {} but found '{}'", what, printable(value, 60)));
}

bool parseBoolean(std::string_view value) {
  const std::string word = lowerCase(trimmed(value));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  expected("true or false", value);
}

// Decimal or hexadecimal. JSON writers also spell whole numbers as 4.0 or 1e3.
std::optional<std::uint64_t> wholeNumber(std::string_view value) {
  std::string text = lowerCase(trimmed(value));
  const int base = text.starts_with("0x") ? 16 : 10;
  text.erase(0, base == 16 ? 2 : text.starts_with('+') ? 1 : 0);
  const char* end = text.data() + text.size();
  const auto readsAll = [end](auto result) {
    return result.ec == std::errc{} && result.ptr == end;
  };
  if (std::uint64_t number = 0; readsAll(std::from_chars(text.data(), end, number, base))) {
    return number;
  }
  double real = 0;
  if (!readsAll(std::from_chars(text.data(), end, real)) || !(real >= 0 && real < 0x1p53))
    return {};
  const auto number = static_cast<std::uint64_t>(real);
  return static_cast<double>(number) == real ? std::optional(number) : std::nullopt;
}

std::uint64_t parseNumber(std::string_view value, std::uint64_t largest) {
  const auto number = wholeNumber(value);
  if (!number || *number > largest) {
    expected(fmt::format("a whole number from 0 to {}", largest), value);
  }
  return *number;
}

std::vector<std::string> parseNames(std::string_view value, std::string_view choices) {
  const std::vector<std::string> known = splitList(choices), names = splitList(lowerCase(value));
  const std::string what = fmt::format("one or more of {}", choices);
  if (names.empty()) expected(what, value);
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) == known.end()) expected(what, name);
  }
  return names;
}

template <bool Configuration::* Member>
void setBoolean(Request& request, std::string_view value) {
  request.configuration.*Member = parseBoolean(value);
}

template <auto Member, std::uint64_t Largest>
void setNumber(Request& request, std::string_view value) {
  auto& member = request.configuration.*Member;
  member = static_cast<std::remove_reference_t<decltype(member)>>(parseNumber(value, Largest));
}

void setWorkers(Request& request, std::string_view value) {
  const bool unlimited = trimmed(value) == "-1";
  setNumber<&Configuration::workers, kMaxWorkers>(request, unlimited ? "0" : value);
}

void setDevices(Request& request, std::string_view value) {
  request.configuration.devices = parseNames(value, kDevices);
}

void setReportFile(Request& request, std::string_view value) {
  request.configuration.reportFile = value.empty() ? "" : absolutePath(std::string(value));
}

void setChecks(Request& request, std::string_view value) {
  constexpr std::pair<std::string_view, bool Configuration::*> kMembers[] = {
      {"memory", &Configuration::checkMemory}, {"init", &Configuration::checkInit},
      {"race", &Configuration::checkRace},     {"sync", &Configuration::checkSync},
      {"stream", &Configuration::checkStream}, {"leak", &Configuration::checkLeak},
      {"api", &Configuration::checkApi}};
  const std::vector<std::string> names = parseNames(value, kChecks);
  const auto named = [&](std::string_view name) { return std::ranges::count(names, name) != 0; };
  if (named("none") && names.size() > 1) expected("either none or a list of checks", value);
  for (const auto& [name, member] : kMembers) {
    request.configuration.*member = named(name) || named("all");
  }
}

template <auto Member>
std::string show(const Configuration& configuration) {
  return fmt::format("{}", configuration.*Member);
}

template <bool Configuration::* Member>
constexpr Option switchFor(std::string_view key) {
  return {.key = key, .set = setBoolean<Member>, .get = show<Member>};
}

constexpr Option kOptions[] = {
    {.key = "executive.devices",
     .set = setDevices,
     .get = [](const Configuration& c) { return joined(c.devices); },
     .flag = {"--device", "NAME", "Device that runs the kernels: emulated (default)"},
     .isList = true},
    {.key = "trace.memoryChecker.enabled",
     .set = setBoolean<&Configuration::checkMemory>,
     .get = show<&Configuration::checkMemory>,
     .flag = {"--check", "LIST",
              "Checks to run: none, all, or some of memory (default), init, race, sync, stream, "
              "leak, api"},
     .setFromFlag = setChecks},
    {.key = "report.file",
     .set = setReportFile,
     .get = show<&Configuration::reportFile>,
     .flag = {"--report", "FILE", "Write the findings to this file as JSON"}},
    {.key = "report.errorExitCode",
     .set = setNumber<&Configuration::errorExitCode, 255>,
     .get = show<&Configuration::errorExitCode>,
     .flag = {"--error-exitcode", "N",
              "Exit status if the program succeeds but there are findings (default 1)"}},
    {.key = "executive.workerThreadLimit",
     .set = setWorkers,
     .get = show<&Configuration::workers>,
     .flag = {"--workers", "N", "Host threads that run blocks (default 0: one for each core)"}},
    {.key = "executive.seed",
     .set = setNumber<&Configuration::seed, std::numeric_limits<std::uint64_t>::max()>,
     .get = show<&Configuration::seed>,
     .flag = {"--seed", "N", "Vary the schedule, repeatably (default 0: the natural order)"}},
    switchFor<&Configuration::asynchronousLaunch>("executive.asynchronousKernelLaunch"),
    switchFor<&Configuration::checkInit>("trace.memoryChecker.checkInitialization"),
    switchFor<&Configuration::checkRace>("trace.raceDetector.enabled"),
    switchFor<&Configuration::checkSync>("trace.syncChecker.enabled"),
    switchFor<&Configuration::checkStream>("trace.streamChecker.enabled"),
    switchFor<&Configuration::checkLeak>("trace.leakChecker.enabled"),
    switchFor<&Configuration::checkApi>("trace.apiChecker.enabled"),
    // Labels for the reader of the file.
    {.key = "ocelot", .set = [](Request&, std::string_view) {}},
    {.key = "version", .set = [](Request&, std::string_view) {}},
};

struct Section {
  std::string_view name, keys;
};

constexpr Section kInertKeys[] = {
    {"trace",
     "enabled, database, inPlaceTraces, memory, branch, sharedComputation, instruction, "
     "parallelism, loadBalance, basicBlockCount, activityFactor, x86Trace, warpSize, simdWidth, "
     "simdIssueCount"},
    {"trace.raceDetector", "ignoreIrrelevantWrites"},
    {"trace.debugger", "enabled, alwaysAttach, kernelFilter"},
    {"trace.kernelTimer", "enabled, outputFile"},
    {"trace.cacheSimulator",
     "enabled, instructionMemory, cacheSize, lineSize, associativity, hitTime, missTime, "
     "writebackTime"},
    {"trace.warpSynchronous", "enabled, emitHotPaths"},
    {"trace.performanceBound", "enabled, render, protocol, output"},
    {"trace.convergence", "enabled, dot, render, logfile"},
    {"trace.controlFlowVisualizer", "enabled, allInstructions"},
    {"trace.temporalSIMT", "enabled, warpSize, simdWidth, simdIssueCount"},
    {"cuda", "implementation, runtimeApiTrace, tracePath"},
    {"executive",
     "enableEmulated, enableLLVM, enableNVIDIA, enableAMD, enableRemote, preferredISA, "
     "defaultDeviceID, required, optimizationLevel, warpSize, reconvergenceMechanism, host, port"},
    {"checkpoint", "enabled, verify, path, prefix, suffix, kernelFilter"},
    {"optimizations",
     "subkernelSize, simplifyCFG, structuralTransform, predicateToSelect, linearScanAllocation, "
     "mimdThreadScheduling, syncElimination, hoistSpecialValues, enforceLockStepExecution, "
     "functionInlining"},
};

}  // namespace

std::span<const Option> options() { return kOptions; }

std::span<const std::string> inertKeys() {
  static const std::vector<std::string> keys = [] {
    std::vector<std::string> result;
    for (const Section& section : kInertKeys) {
      for (const std::string& key : splitList(section.keys)) {
        result.push_back(fmt::format("{}.{}", section.name, key));
      }
    }
    return result;
  }();
  return keys;
}

Configuration grant(Request request, std::vector<std::string>& warnings) {
  Configuration& configuration = request.configuration;
  std::vector<std::string> missing = std::exchange(configuration.devices, {"emulated"});
  std::erase(missing, "emulated");
  if (!missing.empty()) {
    warnings.push_back(
        fmt::format("devices not available in this version: {}; using the emulated device",
                    printable(joined(missing))));
  }
  return std::move(configuration);
}

}  // namespace ocelot
