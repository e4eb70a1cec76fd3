#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/configuration.h"
#include "trace/checkpoint/replay.h"

namespace ocelot::tools {

struct ReplayArguments {
  std::vector<std::string> paths;
  FlagValues flags;  // Those that it shares with `ocelot run`.
  std::vector<std::string> kernels;
  std::string shard, ptxFile, packFile, junitFile;
  checkpoint::ReplayOptions options;
  unsigned jobs = 1;
  unsigned timeoutSeconds = 300;
  std::uint64_t memoryMegabytes = 0;
  bool list = false, printPtx = false, all = false, verbose = false;
};

// `ocelot replay`: gives the exit status. Throws Error for a bad argument.
int replay(ReplayArguments arguments);

}  // namespace ocelot::tools
