#pragma once

#include <vector>

#include "ocelot/trace/finding.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/sync_fault_events.h"

namespace ocelot::trace {

// The deadlock, and before it the wrong mask that is its cause, if there is one.
std::vector<Finding> explainDeadlock(const DeadlockEvent& event, const GeneratorServices& services);

// Where the threads of a launch were when it was given up. The cause follows "kernel NAME".
Finding explainStop(const LaunchInfo& launch, std::span<const Wait> threads, std::string kind,
                    std::string_view cause);

}  // namespace ocelot::trace
