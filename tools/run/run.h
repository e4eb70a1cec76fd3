#pragma once

#include <functional>

#include "tools/run/process.h"
#include "tools/run/run_arguments.h"

namespace ocelot::tools {

// What another command adds to a run.
struct RunAdditions {
  std::vector<std::string> preloads;  // Among Ocelot's replacements.
  std::function<void()> beforeStart;
  std::function<void(Ending&)> afterEnd;  // Only if the program has started.
};

// Throws Error for a mistake in the flags of plugins and metrics, which is better known before a
// run.
void checkGenerators(const Configuration& configuration, const FlagValues& flags);

// `ocelot run`: runs the command and its descendants on the virtual device, and returns the exit
// status. If a signal kills the command, it kills this process too, once the report is written.
int run(const RunArguments& arguments, const RunAdditions& additions = {});

}  // namespace ocelot::tools
