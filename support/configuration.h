#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/checks.h"
#include "support/metric_settings.h"

namespace ocelot {

// Which launches are saved, and where: path + prefix + a number + suffix.
struct CheckpointSettings {
  bool enabled = false;
  std::string path = "trace/", prefix = "check", suffix = ".trace";  // As expandPath takes them.
  std::vector<std::string> kernels;
  std::uint64_t launchesPerKernel = 0;  // 0 means all.
  IndexRange launches;
  bool onlyFindings = false, allMemory = false;

  bool operator==(const CheckpointSettings&) const = default;
};

struct DebuggerSettings {
  bool enabled = false, alwaysAttach = false;
  std::string kernelFilter;

  bool operator==(const DebuggerSettings&) const = default;
};

// The settings in force: the defaults, then configure.ocelot, then the launcher's flags.
// support/options.cpp gives each its key and its help.
struct Configuration {
  std::vector<std::string> devices{"auto"};  // Those that exist, in order; never empty.
  unsigned deviceCount = 1;                  // How many there are of each.
  std::uint64_t memoryBytes = 0;             // Of each. 0 divides the host's among them.
  unsigned computeCapability = 90;
  std::string optimizationLevel = "full";
  bool cacheKernels = true, verbose = false, namesForPerf = false;
  unsigned workers = 0;  // 0 means one for each available core.
  std::uint64_t seed = 0;
  bool asynchronousLaunch = true;
  std::set<Check> checks = defaultChecks();
  bool ignoreIrrelevantWrites = true;
  std::string reportFile;  // Absolute; empty if no report is wanted.
  int errorExitCode = 1;
  std::string sarifFile, logFile;  // Likewise.
  unsigned printLimit = 100;       // 0 means none.
  unsigned seeds = 1;
  unsigned timeoutSeconds = 0;  // Of one launch. 0 means none.
  std::vector<std::string> suppressions, suppressionFiles;
  std::vector<std::string> kernelNames, excludedKernelNames;  // As KernelFilter takes them.
  CheckpointSettings checkpoint;
  DebuggerSettings debugger;
  MetricSettings metrics;
  std::vector<std::string> plugins;  // Absolute.

  bool operator==(const Configuration&) const = default;
};

// This process's settings, read at the first call. Never throws: a bad file gets a warning.
const Configuration& configuration();

// A flag of the launcher. It takes one value, or is a switch if its value has no name.
struct Flag {
  std::string_view name;       // "--workers"
  std::string_view valueName;  // "N"
  std::string_view help;
  bool repeats = false;  // Its values add up, a line each. Its key takes a list.
};
std::span<const Flag> launcherFlags();

// The flags that the user gave, by Flag::name, with their values as typed. A flag that
// stands for one value of a key is there by that key.
using FlagValues = std::map<std::string, std::string, std::less<>>;

// For the launcher, before it starts the program: reads the file, applies the flags, prints the
// warnings, and hands the result to all descendants through this process's environment.
// Throws Error for a bad value, and for a file that cannot be read or parsed.
Configuration exportConfiguration(const FlagValues& flags);
// Changes one of those settings for the descendants that start from now on.
void exportSetting(std::string_view key, std::string_view value);

}  // namespace ocelot
