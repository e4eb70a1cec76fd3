#include "support/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/kernel_names.h"
#include "support/option_forms.h"
#include "support/option_values.h"
#include "support/path_pattern.h"
#include "support/suppressions.h"
#include "support/text.h"

namespace ocelot {
namespace {

using namespace option_forms;

constexpr unsigned kMaxWorkers = 1024, kMaxSeeds = 1000000;
constexpr std::string_view kDevices = "emulated, llvm, nvidia, amd, remote, auto";

constexpr auto kCheckpoint = &Configuration::checkpoint;
constexpr auto kDebugger = &Configuration::debugger;
constexpr auto kMetric = &Configuration::metrics;

template <unsigned Least, unsigned Most>
int parseBetween(std::string_view value) {
  return static_cast<int>(parseNumber(value, Least, Most));
}

int parseWorkers(std::string_view value) {
  return trimmed(value) == "-1" ? 0 : parseBetween<0, kMaxWorkers>(value);
}

std::string parseWord(std::string_view value) { return lowerCase(trimmed(value)); }

std::string parsePath(std::string_view value) {
  return value.empty() ? "" : absolutePath(expandPath(value));
}

std::string parseSuppression(std::string_view rule) {
  Suppression::parse(rule);
  return std::string(rule);
}

std::string parseFilter(std::string_view value) {
  std::string filter(value);
  const KernelFilter checked({&filter, 1});
  return filter;
}

std::string parseInputPath(std::string_view value) { return absolutePath(std::string(value)); }

std::string parseSuffix(std::string_view value) {
  if (contains(value, "/")) expected("no /", value);
  return std::string(value);
}

std::string parseFileName(std::string_view value) {
  if (baseName(value).empty()) expected("the name of a file", value);
  return std::string(value);
}

bool parseOccasion(std::string_view value) {
  const std::string word = parseWord(value);
  if (word != "always" && word != "finding") expected("always or finding", value);
  return word == "finding";
}

// The original's files all give a path here, though it had no effect.
bool parseApiTrace(std::string_view value) {
  if (contains(value, "/") || contains(value, "."))
    throw Error("a path does not switch the log of API calls on; true does");
  return parseBoolean(value);
}

void setDevices(Request& request, std::string_view value) {
  request.configuration.devices = parseNames(value, kDevices);
  request.devicesListed = true;
}

template <std::size_t Index>
void switchDevice(Request& request, std::string_view value) {
  request.deviceSwitches[splitList(kDevices)[Index]] = parseBoolean(value);
}

void switchCheck(Configuration& configuration, Check check, bool on) {
  if (on) {
    configuration.checks.insert(check);
  } else {
    configuration.checks.erase(check);
  }
}

void setChecks(Request& request, std::string_view value) {
  std::string choices = "none, all";
  for (const CheckInfo& check : allChecks()) (choices += ", ") += check.name;
  const std::vector<std::string> names = parseNames(value, choices);
  const auto named = [&](auto name) { return std::ranges::count(names, lowerCase(name)) != 0; };
  if (named("none") && names.size() > 1) expected("either none or a list of checks", value);
  for (const CheckInfo& check : allChecks()) {
    switchCheck(request.configuration, check.id, named(check.name) || named("all"));
  }
}

void setCheckpointFolder(Request& request, std::string_view value) {
  CheckpointSettings& settings = request.configuration.checkpoint;
  settings.enabled = true;
  settings.path = std::string(value) + (value.ends_with('/') ? "" : "/");
}

// "all" leaves out the instruction trace, which is long and slow.
void setMetrics(Request& request, std::string_view value) {
  std::string choices = "none, all, hotPaths";
  for (const NamedMetric& metric : kMetrics) (choices += ", ") += metric.name;
  const std::vector<std::string> names = parseNames(value, choices);
  const auto named = [&](auto name) { return std::ranges::count(names, lowerCase(name)) != 0; };
  if (named("none") && names.size() > 1) expected("either none or a list of generators", value);
  MetricSettings& settings = request.configuration.metrics;
  for (const auto& [name, enabled] : kMetrics) {
    settings.*enabled =
        named(name) || (named("all") && enabled != &MetricSettings::instructionTrace);
  }
  if (named("hotPaths") || named("all")) settings.warpSynchronous = settings.hotPaths = true;
}

void setMetricsFolder(Request& request, std::string_view value) {
  request.configuration.metrics.database =
      fmt::format("{}/{}", value, baseName(MetricSettings{}.database));
}

// Descendants in other folders write to the same place. Each expands %p and %q{NAME} for itself.
std::string showDatabase(const Configuration& c) {
  return c.metrics.any() ? absolutePattern(c.metrics.database) : c.metrics.database;
}

std::string showCheckpointPath(const Configuration& c) {
  return c.checkpoint.enabled ? absolutePattern(c.checkpoint.path) : c.checkpoint.path;
}

std::string showOccasion(const Configuration& c) {
  return c.checkpoint.onlyFindings ? "finding" : "always";
}

template <std::string Configuration::* Member>
constexpr Option outputFile(std::string_view key, Flag flag) {
  const auto get = [](const Configuration& c) { return literalPattern(c.*Member); };
  return shownBy(get, parsed<parsePath, Member>(key, flag));
}

template <bool MetricSettings::* Member>
constexpr Option metric(std::string_view key) {
  return alsoSetBy("--trace", plain<kMetric, Member>(key));
}

template <auto Member>
constexpr Option cacheOption(std::string_view key) {
  return plain<kMetric, &MetricSettings::cache, Member>(key);
}

template <auto Member>
constexpr Option traceOption(std::string_view key, Flag flag) {
  return plain<kMetric, &MetricSettings::trace, Member>(key, flag);
}

template <Check Id>
Option checkOption() {
  return {.key = infoOf(Id).key,
          .set =
              [](Request& request, std::string_view value) {
                switchCheck(request.configuration, Id, parseBoolean(value));
              },
          .get = [](const Configuration& c) { return showSetting(c.checks.contains(Id)); },
          .alsoSetBy = "--check"};
}

std::string helpOfChecks() {
  std::vector<std::string> names;
  for (const CheckInfo& check : allChecks()) {
    names.push_back(fmt::format("{}{}", check.name, check.isDefault ? " (default)" : ""));
  }
  return "Checks to run: none, all, or some of " + joined(names);
}

// The first carries the flag that sets them all.
std::vector<Option> checkOptions() {
  std::vector<Option> rows{
#define OCELOT_CHECK(id, ...) checkOption<Check::id>(),
#include "support/checks.def"
#undef OCELOT_CHECK
  };
  static const auto& help = *new std::string(helpOfChecks());
  rows.front().flag = {"--check", "LIST", help};
  rows.front().setFromFlag = setChecks;
  return rows;
}

constexpr Option kDeviceOptions[] = {
    {.key = "executive.devices",
     .set = setDevices,
     .get = show<&Configuration::devices>,
     .flag = {"--device", "NAME",
              "Device that runs the kernels: emulated, llvm, nvidia, or auto (default), which "
              "compiles a kernel once that pays"},
     .isList = true},
    {.key = "executive.enableEmulated", .set = switchDevice<0>},
    {.key = "executive.enableLLVM", .set = switchDevice<1>},
    {.key = "executive.enableNVIDIA", .set = switchDevice<2>},
    {.key = "executive.enableAMD", .set = switchDevice<3>},
    {.key = "executive.enableRemote", .set = switchDevice<4>},
    parsed<parseBetween<1, kMaxDevices>, &Configuration::deviceCount>(
        "executive.deviceCount",
        {"--device-count", "N", "How many such devices the program sees (default 1)"}),
    parsed<parseMemorySize, &Configuration::memoryBytes>(
        "executive.memorySize",
        {"--memory-size", "SIZE", "Memory of each device, such as 8G (default: the host's)"}),
    parsed<parseCapability, &Configuration::computeCapability>(
        "executive.computeCapability",
        {"--compute-capability", "X.Y", "Be an older card: 7.5, 8.0, 8.6 or 8.9 (default 9.0)"}),
};

constexpr Option kOtherOptions[] = {
    outputFile<&Configuration::reportFile>(
        "report.file", {"--report", "FILE", "Write the findings to this file as JSON"}),
    outputFile<&Configuration::sarifFile>(
        "report.sarifFile", {"--sarif", "FILE", "Write the findings to this file as SARIF"}),
    outputFile<&Configuration::logFile>(
        kLogKey,
        {"--log-file", "FILE",
         "Write messages here instead of stderr. In these three names, %p is the process id "
         "and %q{NAME} an environment variable"}),
    plain<&Configuration::printLimit>(
        "report.printLimit",
        {"--print-limit", "N", "Findings that a process prints (default 100; 0: all)"}),
    repeated<parseSuppression, &Configuration::suppressions>(
        "report.suppress",
        {"--suppress", "RULE", "Leave out findings by some of kind=KIND kernel=NAME file=PATH"}),
    repeated<parseInputPath, &Configuration::suppressionFiles>(
        "report.suppressions", {"--suppressions", "FILE", "Read such rules, one to a line"}),
    repeated<parseFilter, &Configuration::kernelNames>(
        "trace.kernelName", {"--kernel-name", "FILTER",
                             "Check only these kernels: a name with wildcards, kne=NAME, "
                             "kns=SUBSTRING or regex=EXPRESSION"}),
    repeated<parseFilter, &Configuration::excludedKernelNames>(
        "trace.kernelNameExclude", {"--kernel-name-exclude", "FILTER", "Do not check these"}),
    parsed<parseBetween<0, 255>, &Configuration::errorExitCode>(
        "report.errorExitCode",
        {"--error-exitcode", "N",
         "Exit status if the program succeeds but there are findings (default 1)"}),
    parsed<parseWorkers, &Configuration::workers>(
        "executive.workerThreadLimit",
        {"--workers", "N", "Host threads that run blocks (default 0: one for each core)"}),
    plain<&Configuration::seed>(
        "executive.seed",
        {"--seed", "N", "Vary the schedule, repeatably (default 0: the natural order)"}),
    shownBy(nullptr,
            parsed<parseBetween<1, kMaxSeeds>, &Configuration::seeds>(
                "executive.seeds",
                {"--seeds", "N", "Run the program with N seeds in turn, until one fails"})),
    plain<&Configuration::timeoutSeconds>(
        "executive.timeout",
        {"--timeout", "SECONDS", "End the program if a launch takes longer (default 0: never)"}),
    parsed<parseWord, &Configuration::optimizationLevel>("executive.optimizationLevel"),
    plain<&Configuration::verbose>(
        "executive.verbose",
        {"--verbose", "", "Say which kernels are compiled, and why others are not"}),
    plain<&Configuration::namesForPerf>("executive.perfMap",
                                        {"--perf-map", "", "Let perf name compiled kernels"}),
    plain<&Configuration::cacheKernels>("executive.cacheKernels"),
    plain<&Configuration::asynchronousLaunch>("executive.asynchronousKernelLaunch"),
    plain<&Configuration::ignoreIrrelevantWrites>("trace.raceDetector.ignoreIrrelevantWrites"),
    plain<kDebugger, &DebuggerSettings::enabled>("trace.debugger.enabled"),
    plain<kDebugger, &DebuggerSettings::alwaysAttach>("trace.debugger.alwaysAttach"),
    plain<kDebugger, &DebuggerSettings::kernelFilter>("trace.debugger.kernelFilter"),
    flagReadBy(setCheckpointFolder,
               plain<kCheckpoint, &CheckpointSettings::enabled>(
                   "checkpoint.enabled", {"--checkpoint", "DIR",
                                          "Save each launch in this folder, for `ocelot replay`"})),
    {.key = "checkpoint.path",
     .set = set<kCheckpoint, &CheckpointSettings::path>,
     .get = showCheckpointPath,
     .alsoSetBy = "--checkpoint"},
    alsoSetBy("--checkpoint", plain<kCheckpoint, &CheckpointSettings::prefix>("checkpoint.prefix")),
    alsoSetBy("--checkpoint",
              parsed<parseSuffix, kCheckpoint, &CheckpointSettings::suffix>("checkpoint.suffix")),
    repeated<parseFilter, kCheckpoint, &CheckpointSettings::kernels>(
        "checkpoint.kernelFilter", {"--checkpoint-kernel", "FILTER", "Save only these kernels"}),
    plain<kCheckpoint, &CheckpointSettings::launchesPerKernel>(
        "checkpoint.first",
        {"--checkpoint-first", "N", "Save only the first N launches of each kernel"}),
    plain<kCheckpoint, &CheckpointSettings::launches>(
        "checkpoint.launches",
        {"--checkpoint-launches", "RANGE", "Save only launches such as 10-19, counted from 0"}),
    shownBy(showOccasion,
            parsed<parseOccasion, kCheckpoint, &CheckpointSettings::onlyFindings>(
                "checkpoint.when", {"--checkpoint-when", "WHEN",
                                    "Save a launch always (default), or if it has a finding"})),
    plain<kCheckpoint, &CheckpointSettings::allMemory>("checkpoint.allMemory"),
    flagReadBy(setMetrics,
               plain<kMetric, &MetricSettings::memory>(
                   "trace.memory",
                   {"--trace", "LIST",
                    "Measure, for `ocelot report`: all, or some of memory, branch, instruction, "
                    "parallelism, sharedComputation, cacheSimulator, warpSynchronous, hotPaths, "
                    "kernelTimer, basicBlockCount, runtimeApiTrace; and instructionTrace"})),
    {.key = "trace.database",
     .set = setWith<parseFileName, kMetric, &MetricSettings::database>,
     .get = showDatabase,
     .flag = {"--trace-dir", "DIR", "Where the measurements go (default: trace)"},
     .setFromFlag = setMetricsFolder,
     .alsoSetBy = "--trace"},
    plain<kMetric, &MetricSettings::totalsOnly>("trace.inPlaceTraces"),
    metric<&MetricSettings::branch>("trace.branch"),
    metric<&MetricSettings::instruction>("trace.instruction"),
    metric<&MetricSettings::parallelism>("trace.parallelism"),
    metric<&MetricSettings::sharedComputation>("trace.sharedComputation"),
    metric<&MetricSettings::basicBlockCount>("trace.basicBlockCount"),
    metric<&MetricSettings::warpSynchronous>("trace.warpSynchronous.enabled"),
    metric<&MetricSettings::hotPaths>("trace.warpSynchronous.emitHotPaths"),
    metric<&MetricSettings::kernelTimer>("trace.kernelTimer.enabled"),
    plain<kMetric, &MetricSettings::timerFile>("trace.kernelTimer.outputFile"),
    alsoSetBy("--trace", parsed<parseApiTrace, kMetric, &MetricSettings::runtimeApiTrace>(
                             "cuda.runtimeApiTrace")),
    metric<&MetricSettings::cacheSimulator>("trace.cacheSimulator.enabled"),
    cacheOption<&CacheSettings::instructions>("trace.cacheSimulator.instructionMemory"),
    cacheOption<&CacheSettings::bytes>("trace.cacheSimulator.cacheSize"),
    cacheOption<&CacheSettings::lineBytes>("trace.cacheSimulator.lineSize"),
    cacheOption<&CacheSettings::ways>("trace.cacheSimulator.associativity"),
    cacheOption<&CacheSettings::hitTime>("trace.cacheSimulator.hitTime"),
    cacheOption<&CacheSettings::missTime>("trace.cacheSimulator.missTime"),
    cacheOption<&CacheSettings::writebackTime>("trace.cacheSimulator.writebackTime"),
    metric<&MetricSettings::instructionTrace>("trace.instructionTrace.enabled"),
    traceOption<&InstructionTraceSettings::launches>(
        "trace.instructionTrace.launches",
        {"--trace-launches", "RANGE", "For instructionTrace: only launches such as 10-19"}),
    traceOption<&InstructionTraceSettings::blocks>(
        "trace.instructionTrace.blocks", {"--trace-blocks", "RANGE", "Only these blocks of each"}),
    traceOption<&InstructionTraceSettings::threads>(
        "trace.instructionTrace.threads",
        {"--trace-threads", "RANGE", "Only these threads of each block"}),
    traceOption<&InstructionTraceSettings::opcodes>(
        "trace.instructionTrace.opcodes",
        {"--trace-opcodes", "LIST", "Only instructions such as ld,st"}),
    traceOption<&InstructionTraceSettings::limit>(
        "trace.instructionTrace.limit",
        {"--trace-limit", "N", "Only so many rows (default 1000000; 0: all)"}),
    repeated<parseInputPath, &Configuration::plugins>(
        "trace.plugins", {"--plugin", "FILE", "Load a trace generator from this shared library"}),
    // Labels for the reader of the file.
    {.key = "ocelot", .set = [](Request&, std::string_view) {}},
    {.key = "version", .set = [](Request&, std::string_view) {}},
};

struct Section {
  std::string_view name, keys;
};

constexpr Section kInertKeys[] = {
    {"trace",
     "enabled, loadBalance, activityFactor, x86Trace, warpSize, simdWidth, simdIssueCount"},
    {"trace.performanceBound", "enabled, render, protocol, output"},
    {"trace.convergence", "enabled, dot, render, logfile"},
    {"trace.controlFlowVisualizer", "enabled, allInstructions"},
    {"trace.temporalSIMT", "enabled, warpSize, simdWidth, simdIssueCount"},
    {"cuda", "implementation, tracePath"},
    {"executive",
     "preferredISA, defaultDeviceID, required, warpSize, "
     "reconvergenceMechanism, host, port"},
    {"checkpoint", "verify"},
    {"optimizations",
     "subkernelSize, simplifyCFG, structuralTransform, predicateToSelect, linearScanAllocation, "
     "mimdThreadScheduling, syncElimination, hoistSpecialValues, enforceLockStepExecution, "
     "functionInlining"},
};

}  // namespace

std::span<const Option> options() {
  // Never destroyed: a program's first CUDA call may be in a static destructor.
  static const auto& all = *new auto([] {
    std::vector<Option> rows = checkOptions();
    rows.insert(rows.begin(), std::begin(kDeviceOptions), std::end(kDeviceOptions));
    rows.insert(rows.end(), std::begin(kOtherOptions), std::end(kOtherOptions));
    return rows;
  }());
  return all;
}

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

}  // namespace ocelot
