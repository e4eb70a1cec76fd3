#pragma once

#include <memory>

#include "ocelot/trace/generator.h"

namespace ocelot::trace {

// Finds stream-ordered memory that is used outside its life, with no access events: a kernel is
// taken to use what its arguments point to. It does nothing until the program uses such memory.
std::shared_ptr<Generator> makeLifetimeChecker(std::shared_ptr<GeneratorServices> services);

}  // namespace ocelot::trace
