#pragma once

#include "executive/hooks.h"
#include "ocelot/trace/allocations.h"
#include "support/configuration.h"

namespace ocelot::trace {

// Adds the generators that the configuration enables, reporting to this process's findings sink.
// Call it once, before the first allocation.
void installGenerators(const Configuration& configuration, const MemoryMap& memory,
                       executive::Hooks& hooks);

// The calling thread's stack.
HostStack captureHostStack();

}  // namespace ocelot::trace
