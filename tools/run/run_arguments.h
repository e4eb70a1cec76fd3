#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/configuration.h"

namespace ocelot::tools {

struct RunArguments {
  FlagValues flags;
  std::vector<std::string> command;
  bool wantsHelp = false;
  bool standsIn = false;  // There was no `run`: Ocelot was called as compute-sanitizer is.

  // With these, another command removes its own flags, and leaves those of `ocelot run`.
  std::string take(const std::string& flag);                         // Empty if it was not given.
  bool takeSwitch(const std::string& flag, bool otherwise = false);  // Throws Error.
};

// Reads `[FLAGS] [--] PROGRAM [ARGS]`. CLI11 never sees these words, because it gives meanings of
// its own to some, such as "++" and "[a,b]". Throws Error.
// Another command that runs a program names the flags that it has besides those of `ocelot run`.
RunArguments parseRunArguments(std::span<const std::string> words, bool standsIn,
                               std::span<const Flag> ownFlags = {});

// How it reads a flag, which may be one of compute-sanitizer's.
bool isFlagOfRun(std::string_view name);
bool flagTakesValue(std::string_view name, std::span<const Flag> ownFlags = {});

// Throws Error if the value is empty.
void storeFlag(const Flag& flag, const std::string& value, FlagValues& flags);

}  // namespace ocelot::tools
