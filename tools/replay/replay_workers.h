#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/replay/replay.h"

namespace ocelot::tools {

// Replays each file in one of `arguments.jobs` child processes, and calls `done` for each in their
// order. A launch that hangs or crashes its process fails, and the others go on. Gives 0, or the
// signal, such as SIGINT, that has ended the work early.
int replayInWorkers(const std::vector<std::string>& files, const ReplayArguments& arguments,
                    const Configuration& configuration,
                    const std::function<void(std::size_t, checkpoint::Verdict)>& done);

}  // namespace ocelot::tools
