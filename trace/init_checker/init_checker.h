#pragma once

#include <memory>

#include "ocelot/trace/generator.h"

namespace ocelot::trace {

// Where undefined values come from.
struct UndefinedSources {
  bool memory;    // That nothing has written: the `init` check.
  bool shuffles;  // From absent lanes: part of the `sync` check.
};

// Follows undefined values, and reports those that are used.
std::shared_ptr<Generator> makeInitChecker(std::shared_ptr<GeneratorServices> services,
                                           UndefinedSources sources);

}  // namespace ocelot::trace
