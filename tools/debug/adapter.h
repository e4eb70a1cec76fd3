#pragma once

#include "tools/run/run_arguments.h"

namespace ocelot::debugger {

// `ocelot debug --dap`: serves one editor, and gives the exit status. The editor's `launch` adds to
// the flags, and may replace the command. Throws Error if the input is not of the protocol.
int runAdapter(tools::RunArguments defaults);

}  // namespace ocelot::debugger
