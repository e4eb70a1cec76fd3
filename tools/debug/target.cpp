#include "tools/debug/target.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "ptx/fatbin.h"
#include "support/files.h"
#include "tools/ocelot/checkpoint_paths.h"
#include "tools/ocelot/replay.h"
#include "tools/ocelot/run.h"
#include "trace/checkpoint/checkpoint_file.h"

namespace ocelot::debugger {
namespace {

// Beyond these, breakpoints stay pending until their code runs.
constexpr std::size_t kLargestProgram = std::size_t{256} << 20, kMostCheckpoints = 100;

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
    if (isCheckpoint_) {
      std::vector<std::string> launches = tools::findCheckpoints({name()});
      launches.resize(std::min(launches.size(), kMostCheckpoints));
      for (const std::string& launch : launches) {
        for (const ProgramText& text : checkpoint::CheckpointFile(launch).texts())
          symbols.add(text.ptx);
      }
      return;
    }
    const std::string contents = readFile(tools::findProgram(name()), kLargestProgram);
    for (const auto& texts : ptx::extractFromFile(std::as_bytes(std::span(contents)), name())) {
      for (const ptx::PtxText& text : texts) symbols.add(text.text);
    }
  } catch (const Error&) {
    // It may be a script, or load its kernels itself.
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
