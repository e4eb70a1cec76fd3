#pragma once

#include "executive/hooks.h"
#include "ocelot/trace/allocations.h"
#include "ocelot/trace/generator.h"
#include "support/configuration.h"

namespace ocelot::trace {

std::shared_ptr<GeneratorServices> makeServices(const Configuration& configuration,
                                                const MemoryMap& memory);

// Adds the generators that the configuration enables, reporting to this process's findings sink.
// Call it once, before the first allocation. Throws Error if a plugin cannot be loaded.
void installGenerators(const Configuration& configuration, const MemoryMap& memory,
                       executive::Hooks& hooks);

// The calling thread's stack.
HostStack captureHostStack();

}  // namespace ocelot::trace
