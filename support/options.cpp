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
#include "support/kernel_names.h"
#include "support/nvidia_driver.h"
#include "support/path_pattern.h"
#include "support/suppressions.h"
#include "support/text.h"

namespace ocelot {
namespace {

constexpr unsigned kMaxWorkers = 1024, kMaxDevices = 64, kMaxSeeds = 1000000;
constexpr std::string_view kDevices = "emulated, llvm, nvidia, amd, remote, auto";
constexpr std::string_view kDeviceOrder = "nvidia, auto, emulated, llvm, amd, remote";
constexpr std::string_view kCpuDevices = "auto, emulated, llvm";
constexpr std::string_view kCapabilities = "7.5, 8.0, 8.6, 8.9, 9.0";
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
  const std::vector<std::string> known = splitList(lowerCase(choices));
  const std::vector<std::string> names = splitList(lowerCase(value));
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
  request.devicesListed = true;
}

template <std::size_t Index>
void switchDevice(Request& request, std::string_view value) {
  request.deviceSwitches[splitList(kDevices)[Index]] = parseBoolean(value);
}

template <unsigned Configuration::* Member, unsigned Largest>
void setCount(Request& request, std::string_view value) {
  const std::uint64_t count = wholeNumber(value).value_or(0);
  if (count == 0 || count > Largest) {
    expected(fmt::format("a whole number from 1 to {}", Largest), value);
  }
  request.configuration.*Member = static_cast<unsigned>(count);
}

// 4096, 512M, 1.5 GB or 2GiB. The units are powers of 1024.
void setMemorySize(Request& request, std::string_view value) {
  const std::string text = lowerCase(trimmed(value));
  double bytes = -1;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), bytes).ptr;
  std::string_view unit = trimmed(end);
  const std::size_t power = unit.empty() ? unit.npos : std::string_view("kmgt").find(unit[0]);
  if (power != unit.npos) {
    bytes *= static_cast<double>(std::uint64_t{1024} << 10 * power);
    unit.remove_prefix(unit.substr(1) == "ib" ? 2 : 1);
  }
  const bool inRange = bytes == 0 || (bytes >= 0x1p20 && bytes <= 0x1p40);
  if (!inRange || !(unit.empty() || unit == "b")) {
    expected("a size from 1M to 1T, such as 512M or 8G", value);
  }
  request.configuration.memoryBytes = static_cast<std::uint64_t>(bytes);
}

// 8.6, 86, sm_86 or compute_86; 8 is 8.0.
void setCapability(Request& request, std::string_view value) {
  std::string text = lowerCase(trimmed(value));
  for (const std::string_view prefix : {"sm_", "compute_"}) {
    if (text.starts_with(prefix)) text.erase(0, prefix.size());
  }
  if (text.size() == 1) text += '0';
  if (text.size() == 2) text.insert(1, 1, '.');
  if (std::ranges::count(splitList(kCapabilities), text) == 0) {
    expected(fmt::format("one of {}", kCapabilities), value);
  }
  request.configuration.computeCapability = (text[0] - '0') * 10 + (text[2] - '0');
}

std::string parsePath(std::string_view value) {
  return value.empty() ? "" : absolutePath(expandPath(value));
}

template <std::string Configuration::* Member>
void setPath(Request& request, std::string_view value) {
  request.configuration.*Member = parsePath(value);
}

template <std::string Configuration::* Member>
std::string showPath(const Configuration& configuration) {
  return literalPattern(configuration.*Member);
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

template <std::vector<std::string> Configuration::* Member, std::string (*Parse)(std::string_view)>
constexpr Option repeated(std::string_view key, Flag flag) {
  const auto set = [](Request& request, std::string_view value) {
    std::vector<std::string> items;
    for (const std::string& line : splitLines(value)) {
      if (!trimmed(line).empty()) items.push_back(Parse(line));
    }
    request.configuration.*Member = std::move(items);
  };
  const auto get = [](const Configuration& c) { return joined(c.*Member, "\n"); };
  flag.repeats = true;
  return {.key = key, .set = set, .get = get, .flag = flag};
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

template <bool Configuration::* Member>
constexpr Option checkFor(std::string_view key) {
  Option option = switchFor<Member>(key);
  option.alsoSetBy = "--check";
  return option;
}

// %p and %q{NAME} are left for each process to expand.
template <std::string CheckpointSettings::* Member>
constexpr Option checkpointName(std::string_view key) {
  const auto set = [](Request& request, std::string_view value) {
    if (Member == &CheckpointSettings::suffix && contains(value, "/")) expected("no /", value);
    request.configuration.checkpoint.*Member = value;
  };
  const auto get = [](const Configuration& c) {
    const std::string& pattern = c.checkpoint.*Member;
    const bool isPath = Member == &CheckpointSettings::path;
    return isPath && c.checkpoint.enabled ? absolutePattern(pattern) : pattern;
  };
  return {.key = key, .set = set, .get = get, .alsoSetBy = "--checkpoint"};
}

template <auto Member>
std::string showCheckpoint(const Configuration& configuration) {
  return fmt::format("{}", configuration.checkpoint.*Member);
}

template <bool CheckpointSettings::* Member>
void setCheckpointSwitch(Request& request, std::string_view value) {
  request.configuration.checkpoint.*Member = parseBoolean(value);
}

void setCheckpointFolder(Request& request, std::string_view value) {
  CheckpointSettings& settings = request.configuration.checkpoint;
  settings.enabled = true;
  settings.path = std::string(value) + (value.ends_with('/') ? "" : "/");
}

void setCheckpointKernels(Request& request, std::string_view value) {
  std::vector<std::string>& kernels = request.configuration.checkpoint.kernels;
  kernels.clear();
  for (const std::string& line : splitLines(value)) {
    if (!trimmed(line).empty()) kernels.push_back(parseFilter(line));
  }
}

void setCheckpointsPerKernel(Request& request, std::string_view value) {
  request.configuration.checkpoint.launchesPerKernel = parseNumber(value, UINT64_MAX);
}

IndexRange parseRange(std::string_view value) {
  const std::size_t dash = value.find('-');
  const auto bound = [](std::string_view text, std::uint64_t ifEmpty) {
    return trimmed(text).empty() ? ifEmpty : wholeNumber(text);
  };
  const auto first = bound(value.substr(0, dash), 0);
  const auto last = bound(dash == value.npos ? value : value.substr(dash + 1), UINT64_MAX);
  if (!first || !last || *first > *last) expected("a range such as 10-19, 10- or 10", value);
  return {*first, *last};
}

void setCheckpointRange(Request& request, std::string_view value) {
  const IndexRange range = parseRange(value);
  request.configuration.checkpoint.firstLaunch = range.first;
  request.configuration.checkpoint.lastLaunch = range.last;
}

std::string showCheckpointRange(const Configuration& c) {
  return fmt::format("{}-{}", c.checkpoint.firstLaunch, c.checkpoint.lastLaunch);
}

void setCheckpointOccasion(Request& request, std::string_view value) {
  const std::string word = lowerCase(trimmed(value));
  if (word != "always" && word != "finding") expected("always or finding", value);
  request.configuration.checkpoint.onlyFindings = word == "finding";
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

void setDatabase(Request& request, std::string_view value) {
  if (baseName(value).empty()) expected("the name of a file", value);
  request.configuration.metrics.database = value;
}

// Descendants in other folders write to the same place.
std::string showDatabase(const Configuration& c) {
  return c.metrics.any() ? absolutePattern(c.metrics.database) : c.metrics.database;
}

// The original's files all give a path here, though it had no effect.
void setApiTrace(Request& request, std::string_view value) {
  if (contains(value, "/") || contains(value, "."))
    throw Error("a path does not switch the log of API calls on; true does");
  request.configuration.metrics.runtimeApiTrace = parseBoolean(value);
}

void parseSetting(bool& setting, std::string_view value) { setting = parseBoolean(value); }
void parseSetting(std::string& setting, std::string_view value) { setting = value; }
void parseSetting(IndexRange& setting, std::string_view value) { setting = parseRange(value); }
void parseSetting(std::vector<std::string>& setting, std::string_view value) {
  setting = splitList(lowerCase(value));
}
template <class Number>
void parseSetting(Number& setting, std::string_view value) {
  setting = static_cast<Number>(parseNumber(value, std::numeric_limits<Number>::max()));
}

std::string showSetting(const std::vector<std::string>& setting) { return joined(setting); }
std::string showSetting(const IndexRange& range) {
  return fmt::format("{}-{}", range.first, range.last);
}
template <class T>
std::string showSetting(const T& setting) {
  return fmt::format("{}", setting);
}

// The setting that these members lead to, starting at Configuration::metrics.
template <auto... Members>
constexpr Option metricOption(std::string_view key, Flag flag = {}) {
  using Setting = std::remove_cvref_t<decltype((MetricSettings{}.*....*Members))>;
  const auto set = [](Request& request, std::string_view value) {
    parseSetting((request.configuration.metrics.*....*Members), value);
  };
  const auto get = [](const Configuration& c) { return showSetting((c.metrics.*....*Members)); };
  return {.key = key,
          .set = set,
          .get = get,
          .flag = flag,
          .isList = std::is_same_v<Setting, std::vector<std::string>>};
}

template <bool MetricSettings::* Member>
constexpr Option metricSwitch(std::string_view key, Option::Setter set = nullptr) {
  Option option = metricOption<Member>(key);
  option.alsoSetBy = "--trace";
  if (set != nullptr) option.set = set;
  return option;
}

constexpr Option withTraceFlag(Option option) {
  option.flag = {"--trace", "LIST",
                 "Measure, for `ocelot report`: all, or some of memory, branch, instruction, "
                 "parallelism, sharedComputation, cacheSimulator, warpSynchronous, hotPaths, "
                 "kernelTimer, basicBlockCount, runtimeApiTrace; and instructionTrace"};
  option.setFromFlag = setMetrics;
  return option;
}

template <auto Member>
constexpr Option cacheOption(std::string_view key) {
  return metricOption<&MetricSettings::cache, Member>(key);
}

template <auto Member>
constexpr Option traceOption(std::string_view key, Flag flag) {
  return metricOption<&MetricSettings::trace, Member>(key, flag);
}

constexpr Option kOptions[] = {
    {.key = "executive.devices",
     .set = setDevices,
     .get = [](const Configuration& c) { return joined(c.devices); },
     .flag = {"--device", "NAME",
              "Device that runs the kernels: emulated, llvm, nvidia, or auto (default), which "
              "compiles a "
              "kernel once that pays"},
     .isList = true},
    {.key = "executive.enableEmulated", .set = switchDevice<0>},
    {.key = "executive.enableLLVM", .set = switchDevice<1>},
    {.key = "executive.enableNVIDIA", .set = switchDevice<2>},
    {.key = "executive.enableAMD", .set = switchDevice<3>},
    {.key = "executive.enableRemote", .set = switchDevice<4>},
    {.key = "executive.deviceCount",
     .set = setCount<&Configuration::deviceCount, kMaxDevices>,
     .get = show<&Configuration::deviceCount>,
     .flag = {"--device-count", "N", "How many such devices the program sees (default 1)"}},
    {.key = "executive.memorySize",
     .set = setMemorySize,
     .get = show<&Configuration::memoryBytes>,
     .flag = {"--memory-size", "SIZE", "Memory of each device, such as 8G (default: the host's)"}},
    {.key = "executive.computeCapability",
     .set = setCapability,
     .get = show<&Configuration::computeCapability>,
     .flag = {"--compute-capability", "X.Y",
              "Be an older card: 7.5, 8.0, 8.6 or 8.9 (default 9.0)"}},
    {.key = "trace.memoryChecker.enabled",
     .set = setBoolean<&Configuration::checkMemory>,
     .get = show<&Configuration::checkMemory>,
     .flag = {"--check", "LIST",
              "Checks to run: none, all, or some of memory (default), init, race, sync, stream, "
              "leak, api"},
     .setFromFlag = setChecks},
    {.key = "report.file",
     .set = setPath<&Configuration::reportFile>,
     .get = showPath<&Configuration::reportFile>,
     .flag = {"--report", "FILE", "Write the findings to this file as JSON"}},
    {.key = "report.sarifFile",
     .set = setPath<&Configuration::sarifFile>,
     .get = showPath<&Configuration::sarifFile>,
     .flag = {"--sarif", "FILE", "Write the findings to this file as SARIF"}},
    {.key = kLogKey,
     .set = setPath<&Configuration::logFile>,
     .get = showPath<&Configuration::logFile>,
     .flag = {"--log-file", "FILE",
              "Write messages here instead of stderr. In these three names, %p is the process id "
              "and %q{NAME} an environment variable"}},
    {.key = "report.printLimit",
     .set = setNumber<&Configuration::printLimit, std::numeric_limits<unsigned>::max()>,
     .get = show<&Configuration::printLimit>,
     .flag = {"--print-limit", "N", "Findings that a process prints (default 100; 0: all)"}},
    repeated<&Configuration::suppressions, parseSuppression>(
        "report.suppress",
        {"--suppress", "RULE", "Leave out findings by some of kind=KIND kernel=NAME file=PATH"}),
    repeated<&Configuration::suppressionFiles, parseInputPath>(
        "report.suppressions", {"--suppressions", "FILE", "Read such rules, one to a line"}),
    repeated<&Configuration::kernelNames, parseFilter>(
        "trace.kernelName", {"--kernel-name", "FILTER",
                             "Check only these kernels: a name with wildcards, kne=NAME, "
                             "kns=SUBSTRING or regex=EXPRESSION"}),
    repeated<&Configuration::excludedKernelNames, parseFilter>(
        "trace.kernelNameExclude", {"--kernel-name-exclude", "FILTER", "Do not check these"}),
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
    {.key = "executive.seeds",
     .set = setCount<&Configuration::seeds, kMaxSeeds>,
     .flag = {"--seeds", "N", "Run the program with N seeds in turn, until one fails"}},
    {.key = "executive.optimizationLevel",
     .set =
         [](Request& r, std::string_view value) {
           r.configuration.optimizationLevel = lowerCase(trimmed(value));
         },
     .get = show<&Configuration::optimizationLevel>},
    {.key = "executive.verbose",
     .set = setBoolean<&Configuration::verbose>,
     .get = show<&Configuration::verbose>,
     .flag = {"--verbose", "", "Say which kernels are compiled, and why others are not"}},
    {.key = "executive.perfMap",
     .set = setBoolean<&Configuration::namesForPerf>,
     .get = show<&Configuration::namesForPerf>,
     .flag = {"--perf-map", "", "Let perf name compiled kernels"}},
    switchFor<&Configuration::cacheKernels>("executive.cacheKernels"),
    switchFor<&Configuration::asynchronousLaunch>("executive.asynchronousKernelLaunch"),
    checkFor<&Configuration::checkInit>("trace.memoryChecker.checkInitialization"),
    checkFor<&Configuration::checkRace>("trace.raceDetector.enabled"),
    switchFor<&Configuration::ignoreIrrelevantWrites>("trace.raceDetector.ignoreIrrelevantWrites"),
    checkFor<&Configuration::checkSync>("trace.syncChecker.enabled"),
    checkFor<&Configuration::checkStream>("trace.streamChecker.enabled"),
    checkFor<&Configuration::checkLeak>("trace.leakChecker.enabled"),
    checkFor<&Configuration::checkApi>("trace.apiChecker.enabled"),
    {.key = "checkpoint.enabled",
     .set = setCheckpointSwitch<&CheckpointSettings::enabled>,
     .get = showCheckpoint<&CheckpointSettings::enabled>,
     .flag = {"--checkpoint", "DIR", "Save each launch in this folder, for `ocelot replay`"},
     .setFromFlag = setCheckpointFolder},
    checkpointName<&CheckpointSettings::path>("checkpoint.path"),
    checkpointName<&CheckpointSettings::prefix>("checkpoint.prefix"),
    checkpointName<&CheckpointSettings::suffix>("checkpoint.suffix"),
    {.key = "checkpoint.kernelFilter",
     .set = setCheckpointKernels,
     .get = [](const Configuration& c) { return joined(c.checkpoint.kernels, "\n"); },
     .flag = {"--checkpoint-kernel", "FILTER", "Save only these kernels", true}},
    {.key = "checkpoint.first",
     .set = setCheckpointsPerKernel,
     .get = showCheckpoint<&CheckpointSettings::launchesPerKernel>,
     .flag = {"--checkpoint-first", "N", "Save only the first N launches of each kernel"}},
    {.key = "checkpoint.launches",
     .set = setCheckpointRange,
     .get = showCheckpointRange,
     .flag = {"--checkpoint-launches", "RANGE",
              "Save only launches such as 10-19, counted from 0"}},
    {.key = "checkpoint.when",
     .set = setCheckpointOccasion,
     .get = [](const Configuration& c) -> std::string {
       return c.checkpoint.onlyFindings ? "finding" : "always";
     },
     .flag = {"--checkpoint-when", "WHEN",
              "Save a launch always (default), or if it has a finding"}},
    {.key = "checkpoint.allMemory",
     .set = setCheckpointSwitch<&CheckpointSettings::allMemory>,
     .get = showCheckpoint<&CheckpointSettings::allMemory>},
    withTraceFlag(metricSwitch<&MetricSettings::memory>("trace.memory")),
    {.key = "trace.database",
     .set = setDatabase,
     .get = showDatabase,
     .flag = {"--trace-dir", "DIR", "Where the measurements go (default: trace)"},
     .setFromFlag = setMetricsFolder,
     .alsoSetBy = "--trace"},
    metricOption<&MetricSettings::totalsOnly>("trace.inPlaceTraces"),
    metricSwitch<&MetricSettings::branch>("trace.branch"),
    metricSwitch<&MetricSettings::instruction>("trace.instruction"),
    metricSwitch<&MetricSettings::parallelism>("trace.parallelism"),
    metricSwitch<&MetricSettings::sharedComputation>("trace.sharedComputation"),
    metricSwitch<&MetricSettings::basicBlockCount>("trace.basicBlockCount"),
    metricSwitch<&MetricSettings::warpSynchronous>("trace.warpSynchronous.enabled"),
    metricSwitch<&MetricSettings::hotPaths>("trace.warpSynchronous.emitHotPaths"),
    metricSwitch<&MetricSettings::kernelTimer>("trace.kernelTimer.enabled"),
    metricOption<&MetricSettings::timerFile>("trace.kernelTimer.outputFile"),
    metricSwitch<&MetricSettings::runtimeApiTrace>("cuda.runtimeApiTrace", setApiTrace),
    metricSwitch<&MetricSettings::cacheSimulator>("trace.cacheSimulator.enabled"),
    cacheOption<&CacheSettings::instructions>("trace.cacheSimulator.instructionMemory"),
    cacheOption<&CacheSettings::bytes>("trace.cacheSimulator.cacheSize"),
    cacheOption<&CacheSettings::lineBytes>("trace.cacheSimulator.lineSize"),
    cacheOption<&CacheSettings::ways>("trace.cacheSimulator.associativity"),
    cacheOption<&CacheSettings::hitTime>("trace.cacheSimulator.hitTime"),
    cacheOption<&CacheSettings::missTime>("trace.cacheSimulator.missTime"),
    cacheOption<&CacheSettings::writebackTime>("trace.cacheSimulator.writebackTime"),
    metricSwitch<&MetricSettings::instructionTrace>("trace.instructionTrace.enabled"),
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
    repeated<&Configuration::plugins, parseInputPath>(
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
    {"trace.debugger", "enabled, alwaysAttach, kernelFilter"},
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

std::vector<std::string> wantedDevices(const Request& request) {
  std::vector<std::string> named = request.configuration.devices, wanted;
  const bool choosesCpuDevices =
      request.deviceSwitches.contains("emulated") || request.deviceSwitches.contains("llvm");
  if (!request.devicesListed && choosesCpuDevices) named = {"emulated"};
  for (const std::string& name : splitList(kDeviceOrder)) {
    auto count = std::ranges::count(named, name);
    const auto switched = request.deviceSwitches.find(name);
    if (!request.devicesListed && switched != request.deviceSwitches.end()) {
      count = switched->second ? 1 : 0;
    }
    wanted.insert(wanted.end(), count, name);
  }
  return wanted;
}

void grantDevices(Request& request, std::vector<std::string>& warnings) {
  std::vector<std::string> devices, missing;
  for (const std::string& name : wantedDevices(request)) {
    const bool exists = name == "nvidia" ? !findNvidiaDriver().empty()
                                         : std::ranges::count(splitList(kCpuDevices), name) != 0;
    (exists ? devices : missing).push_back(name);
  }
  const std::string_view instead = devices.empty() ? "; using the emulated device" : "";
  if (!missing.empty()) {
    warnings.push_back(
        fmt::format("devices not available here: {}{}", printable(joined(missing)), instead));
  } else if (devices.empty()) {
    warnings.push_back(fmt::format("every device is switched off{}", instead));
  }
  if (devices.empty()) devices = {"emulated"};
  unsigned& count = request.configuration.deviceCount;
  if (devices.size() * count > kMaxDevices) {
    warnings.push_back(fmt::format("there can be at most {} devices", kMaxDevices));
    devices.resize(std::min<std::size_t>(devices.size(), kMaxDevices));
    count = kMaxDevices / devices.size();
  }
  request.configuration.devices = std::move(devices);
}

void grantMetrics(Configuration& configuration, std::vector<std::string>& warnings) {
  MetricSettings& settings = configuration.metrics;
  if (settings.any() && std::ranges::count(configuration.devices, "nvidia") != 0) {
    warnings.emplace_back(
        "on the nvidia device only times and API calls are measured: its counts stay 0");
  }
  const CacheSettings& cache = settings.cache;
  const std::uint64_t setBytes = std::uint64_t{cache.lineBytes} * cache.ways;
  if (!settings.cacheSimulator) return;
  if (setBytes != 0 && cache.bytes != 0 && cache.bytes % setBytes == 0) return;
  warnings.emplace_back(
      "the cache is not simulated: trace.cacheSimulator.cacheSize must be a multiple of lineSize "
      "times associativity, and none may be 0");
  settings.cacheSimulator = false;
}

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
  grantDevices(request, warnings);
  grantMetrics(configuration, warnings);
  return std::move(configuration);
}

}  // namespace ocelot
