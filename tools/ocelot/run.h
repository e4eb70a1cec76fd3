#pragma once

#include <string>
#include <vector>

#include "support/configuration.h"

namespace ocelot::tools {

// `ocelot run`: runs the command and its descendants on the virtual device, and returns the exit
// status. If a signal kills the command, it kills this process too, once the report is written.
int run(const FlagValues& flags, const std::vector<std::string>& command);

}  // namespace ocelot::tools
