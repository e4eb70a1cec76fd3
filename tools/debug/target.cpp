#include "tools/debug/target.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "tools/replay/checkpoint_paths.h"
#include "tools/replay/replay.h"
#include "tools/run/run.h"
#include "trace/checkpoint/checkpoint_file.h"

namespace ocelot::debugger {
namespace {

// Beyond these, breakpoints stay pending until their code runs.
constexpr std::size_t kMostCheckpoints = 100;

bool namesCheckpoints(const std::string& name) {
  try {
    tools::findProgram(name);
    return false;
  } catch (const tools::StartError& error) {
    if (access(checkpoint::fileOfLaunch(name).c_str(), F_OK) != 0) throw;
    try {
      const std::vector<std::string> launches = tools::findCheckpoints({name});
      if (launches.empty()) throw Error("the folder holds none");
      const checkpoint::CheckpointFile first(launches.front());
    } catch (const Error& other) {
      throw tools::StartError(
          fmt::format("{}. Nor is it a checkpoint: {}", error.what(), other.what()), error.status);
    }
    return true;
  }
}

}  // namespace

Target::Target(tools::RunArguments arguments)
    : arguments_(std::move(arguments)), isCheckpoint_(namesCheckpoints(name())) {
  if (isCheckpoint_ && arguments_.command.size() > 1)
    throw Error("a checkpoint takes no arguments");
  FlagValues& flags = arguments_.flags;
  flags["trace.debugger.enabled"] = "true";
  if (flags.contains("--device") && flags["--device"] == "nvidia")
    throw Error("kernels on the nvidia device cannot be debugged: leave out --device");
}

void Target::addModulesTo(Symbols& symbols) const {
  try {
    if (!isCheckpoint_) return symbols.addFile(tools::findProgram(name()));
    std::vector<std::string> launches = tools::findCheckpoints({name()});
    launches.resize(std::min(launches.size(), kMostCheckpoints));
    for (const std::string& launch : launches) {
      for (const ProgramText& text : checkpoint::CheckpointFile(launch).texts())
        symbols.add(text.ptx);
    }
  } catch (const Error&) {
    // The run will say what is wrong.
  }
}

int Target::run() const {
  if (isCheckpoint_) {
    return tools::replay({.paths = {name()},
                          .flags = arguments_.flags,
                          .timeoutSeconds = 0,
                          .all = true,
                          .verbose = true});
  }
  tools::RunArguments arguments = arguments_;
  if (shellArguments_)
    arguments.command = {"/bin/sh", "-c", "exec \"$0\" " + *shellArguments_, name()};
  return tools::run(arguments);
}

}  // namespace ocelot::debugger
