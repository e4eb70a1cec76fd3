#pragma once

#include <span>

#include "tools/run/run_arguments.h"

namespace ocelot::profiler {

// Those that `ocelot profile` has besides the flags of `ocelot run`.
std::span<const Flag> profileFlags();

// `ocelot profile`: runs the command as `ocelot run` does, and then tells where its time went.
int profile(tools::RunArguments arguments);

}  // namespace ocelot::profiler
