#include "tools/ocelot/run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/report.h"
#include "tools/exit_status.h"
#include "tools/installation.h"
#include "tools/ocelot/process.h"
#include "tools/preload/elf_file.h"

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

void preloadIntoDescendants() {
  const std::string folder = Installation::find().replacements();
  if (folder.find_first_of(":;") != std::string::npos) {
    throw StartError(
        fmt::format("no library can be preloaded from {}: move Ocelot to a path with no : or ;",
                    folder),
        kCannotRun);
  }
  for (const std::string name : kPreloads) {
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

Ending runOnOcelot(const std::vector<std::string>& command) {
  try {
    const std::string program = findProgram(command.front());
    refuseFullyStatic(program);
    preloadIntoDescendants();
    return runChild(program, command);
  } catch (const StartError& error) {
    printError(error.what());
    return {error.status};
  }
}

}  // namespace

int run(const FlagValues& flags, const std::vector<std::string>& command) {
  Ending ending;
  {
    ReportCollector collector(exportConfiguration(flags));
    ending = runOnOcelot(command);
    ending.status = collector.finish(ending.status);
  }
  if (ending.signal) dieBy(ending.signal);
  return ending.status;
}

}  // namespace ocelot::tools
