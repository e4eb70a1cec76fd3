#pragma once

#include <string>
#include <vector>

#include "tools/debug/target.h"

namespace ocelot::debugger {

struct ConsoleOptions {
  std::vector<std::string> commands;  // To run first.
  bool isBatch = false;               // No others are read.
  bool returnsProgramStatus = false;
};

// The debugger on the standard streams. Gives the exit status.
int runConsole(Target target, const ConsoleOptions& options);

}  // namespace ocelot::debugger
