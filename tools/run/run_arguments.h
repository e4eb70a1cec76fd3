#pragma once

#include <span>
#include <string>
#include <vector>

#include "support/configuration.h"

namespace ocelot::tools {

struct RunArguments {
  FlagValues flags;
  std::vector<std::string> command;
  bool wantsHelp = false;
  bool standsIn = false;  // There was no `run`: Ocelot was called as compute-sanitizer is.
};

// Reads `[FLAGS] [--] PROGRAM [ARGS]`. CLI11 never sees these words, because it gives meanings of
// its own to some, such as "++" and "[a,b]". Throws Error.
// Another command that runs a program names the flags that it has besides those of `ocelot run`.
RunArguments parseRunArguments(std::span<const std::string> words, bool standsIn,
                               std::span<const Flag> ownFlags = {});

}  // namespace ocelot::tools
