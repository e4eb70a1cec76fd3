#include "tools/run/run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "support/files.h"
#include "support/message_log.h"
#include "support/path_pattern.h"
#include "support/report.h"
#include "support/signals.h"
#include "tools/exit_status.h"
#include "tools/installation.h"
#include "tools/preload/elf_file.h"
#include "tools/run/process.h"
#include "tools/run/sanitizer_flags.h"

namespace ocelot::tools {
namespace {

// In this order: the second depends on the first.
constexpr const char* kPreloads[] = {"libocelot_preload_cudart.so", "libocelot_preload_cuda.so"};

enum class End { Front, Back };

// Adds to a list in the environment whose items are separated by colons.
void addToList(const char* variable, const std::string& item, End end) {
  const char* old = std::getenv(variable);
  std::string list = item;
  if (old && *old) list = end == End::Front ? item + ":" + old : old + (":" + item);
  setenv(variable, list.c_str(), 1);
}

void preloadIntoDescendants(std::vector<std::string> preloads) {
  const std::string folder = Installation::find().replacements();
  if (folder.find_first_of(":;") != std::string::npos) {
    throw StartError(
        fmt::format("no library can be preloaded from {}: move Ocelot to a path with no : or ;",
                    folder),
        kCannotRun);
  }
  preloads.insert(preloads.begin(), std::begin(kPreloads), std::end(kPreloads));
  for (const std::string& name : preloads) {
    const std::string path = folder + "/" + name;
    if (access(path.c_str(), R_OK) != 0) {
      throw StartError(fmt::format("{} is missing: build Ocelot again", path), kCannotRun);
    }
    // LD_PRELOAD is split at spaces too. A bare name is found through LD_LIBRARY_PATH, which is
    // not.
    addToList("LD_PRELOAD", path.find(' ') == std::string::npos ? path : name, End::Back);
  }
  // For programs that open "libcuda.so", or look for the file.
  addToList("LD_LIBRARY_PATH", folder, End::Front);
  // AddressSanitizer refuses to start after a preloaded library, though ours replace none of libc.
  addToList("ASAN_OPTIONS", "verify_asan_link_order=0", End::Front);
}

// CuPy's cache is not keyed by the driver. What it holds from a GPU has no PTX, and what Ocelot's
// linker makes is of no use to a GPU.
void separateKernelCache() {
  const char *const chosen = std::getenv("CUPY_CACHE_DIR"), *const home = std::getenv("HOME");
  if (chosen ? !*chosen : !home) return;
  const std::string folder = chosen ? chosen : fmt::format("{}/.cupy/kernel_cache", home);
  setenv("CUPY_CACHE_DIR", (folder + "/ocelot").c_str(), 1);
}

// Such a program would run on NVIDIA's runtime: nothing can be preloaded into it.
void refuseFullyStatic(const std::string& program) {
  const preload::ElfFile file(program.c_str());
  if (std::ranges::count(file.segments(), PT_INTERP, &Elf64_Phdr::p_type) == 0 &&
      file.hasSection(".nvFatBinSegment")) {
    throw StartError(fmt::format("cannot run {}: it does not use the dynamic loader, so Ocelot "
                                 "cannot get into it. Link it as an executable, without -static",
                                 program),
                     kCannotRun);
  }
}

// Runs the program with one seed after another, and stops at the first that fails.
Ending trySeeds(const Configuration& configuration, const ReportCollector& collector,
                const std::function<Ending()>& runOnce) {
  // Only with one worker does a seed repeat its schedule.
  const unsigned workers = std::max(configuration.workers, 1U);
  exportSetting("executive.workerThreadLimit", std::to_string(workers));
  const off_t inputStart = lseek(STDIN_FILENO, 0, SEEK_CUR);
  for (unsigned i = 0;; ++i) {
    const std::uint64_t seed = configuration.seed + i;
    exportSetting("executive.seed", std::to_string(seed));
    if (inputStart >= 0) lseek(STDIN_FILENO, inputStart, SEEK_SET);
    const Ending ending = runOnce();
    const std::string which = fmt::format("run {} of {}", i + 1, configuration.seeds);
    if (ending.askedToStop) {
      printMessage(fmt::format("stopped at seed {} ({})", seed, which));
    } else if (ending.status != 0 || collector.countFindings() != 0) {
      printMessage(fmt::format("seed {0} failed ({1}); repeat it with --seed {0} --workers {2}",
                               seed, which, workers));
    } else if (i + 1 < configuration.seeds) {
      continue;
    }
    return ending;
  }
}

Ending runOnOcelot(const std::vector<std::string>& command, const Configuration& configuration,
                   const ReportCollector& collector, const RunAdditions& additions) {
  try {
    const std::string program = findProgram(command.front());
    refuseFullyStatic(program);
    preloadIntoDescendants(additions.preloads);
    separateKernelCache();
    if (additions.beforeStart) additions.beforeStart();
    const auto runOnce = [&] { return runChild(program, command); };
    return configuration.seeds == 1 ? runOnce() : trySeeds(configuration, collector, runOnce);
  } catch (const StartError& error) {
    logMessagesTo("");
    printError(error.what());
    return {.status = error.status, .started = false};
  }
}

// A folder that cannot be written is better known before the run, and one that stays empty can
// still be replayed. Each process makes its own if the name has its id.
void prepareCheckpoints(const CheckpointSettings& settings, const FlagValues& flags) {
  for (const auto& [name, value] : flags) {
    if (settings.enabled || !name.starts_with("--checkpoint-")) continue;
    throw Error(fmt::format("{} needs --checkpoint DIR", name));
  }
  if (!settings.enabled) return;
  const std::string stem = settings.path + settings.prefix;
  const std::string folder = folderOf(expandPath(stem.substr(0, stem.find("%p"))));
  if (!folder.empty()) createFolders(folder);
}

}  // namespace

void checkGenerators(const Configuration& configuration, const FlagValues& flags) {
  for (const std::string& path : configuration.plugins) {
    if (!isRegularFile(path))
      throw Error(fmt::format("cannot load the plugin {}: there is no such file", path));
  }
  for (const auto& [name, value] : flags) {
    if (name == "--trace-dir") {
      if (!configuration.metrics.any()) throw Error("--trace-dir needs --trace LIST");
    } else if (name.starts_with("--trace-") && !configuration.metrics.instructionTrace) {
      throw Error(fmt::format("{} needs --trace instructionTrace", name));
    }
  }
}

int run(const RunArguments& arguments, const RunAdditions& additions) {
  Ending ending;
  {
    const Configuration configuration = exportConfiguration(arguments.flags);
    prepareCheckpoints(configuration.checkpoint, arguments.flags);
    checkGenerators(configuration, arguments.flags);
    ReportCollector collector(configuration);
    ending = runOnOcelot(arguments.command, configuration, collector, additions);
    if (additions.afterEnd && ending.started) additions.afterEnd(ending);
    ending.status = collector.finish(ending.status);
    if (arguments.standsIn && ending.started) {
      printSanitizerSummary(arguments.flags, collector.countFindings());
    }
  }
  if (ending.signal) dieBy(ending.signal);
  return ending.status;
}

}  // namespace ocelot::tools
