#pragma once

#include <string>
#include <vector>

#include "tools/run/run_arguments.h"

namespace ocelot::tools {

// From the words `gdb [FLAGS] [--] PROGRAM [ARGS]`, removes the flags that `ocelot run` does not
// have. They are gdb's.
std::vector<std::string> takeGdbOptions(std::vector<std::string>& words);

// `ocelot gdb`: runs gdb on the program, and returns the exit status. Throws Error.
int runGdb(RunArguments arguments, const std::vector<std::string>& options);

}  // namespace ocelot::tools
