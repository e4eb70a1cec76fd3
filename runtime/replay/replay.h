#pragma once

#include "trace/checkpoint/replay.h"

namespace ocelot::runtime {

// For a process that does nothing else with CUDA.
checkpoint::ReplayFunction replay;

}  // namespace ocelot::runtime
