#pragma once

#include <memory>

#include "ocelot/trace/generator.h"

namespace ocelot::trace {

// Explains the accesses that the device suppressed, and the copies and frees that must fail.
// It hears nothing of good accesses, so they run at full speed.
std::shared_ptr<Generator> makeMemoryChecker(std::shared_ptr<GeneratorServices> services);

}  // namespace ocelot::trace
