#pragma once

#include "ocelot/trace/launch_recorder.h"
#include "support/configuration.h"

namespace ocelot::checkpoint {

// Saves the launches that the configuration selects. Null if it asks for no checkpoints, or if
// they cannot be written, which it says. Call it once; the recorder is never destroyed.
LaunchRecorder* processRecorder(const Configuration& configuration);

}  // namespace ocelot::checkpoint
