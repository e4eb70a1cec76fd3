#pragma once

#include <memory>

#include "ocelot/trace/generator.h"

namespace ocelot::trace {

// Finds kernels, copies and host accesses that conflict and that nothing orders, and stream-ordered
// memory that is used outside its life.
std::shared_ptr<Generator> makeStreamChecker(std::shared_ptr<GeneratorServices> services);

// Finds only the latter, with no access events: a kernel is taken to use what its arguments point
// to. It does nothing until the program uses such memory.
std::shared_ptr<Generator> makeLifetimeChecker(std::shared_ptr<GeneratorServices> services);

}  // namespace ocelot::trace
