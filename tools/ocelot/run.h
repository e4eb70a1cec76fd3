#pragma once

#include "tools/ocelot/run_arguments.h"

namespace ocelot::tools {

// `ocelot run`: runs the command and its descendants on the virtual device, and returns the exit
// status. If a signal kills the command, it kills this process too, once the report is written.
int run(const RunArguments& arguments);

}  // namespace ocelot::tools
