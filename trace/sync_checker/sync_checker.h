#pragma once

#include <memory>

#include "ocelot/trace/generator.h"

namespace ocelot::trace {

// Explains deadlocks, and barriers and masks that are misused. It hears nothing of correct ones.
std::shared_ptr<Generator> makeSyncChecker(std::shared_ptr<GeneratorServices> services);

}  // namespace ocelot::trace
