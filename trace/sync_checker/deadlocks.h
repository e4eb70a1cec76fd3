#pragma once

#include <vector>

#include "ocelot/trace/finding.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/sync_fault_events.h"

namespace ocelot::trace {

// The deadlock, and before it the wrong mask that is its cause, if there is one.
std::vector<Finding> explainDeadlock(const DeadlockEvent& event, const GeneratorServices& services);

}  // namespace ocelot::trace
