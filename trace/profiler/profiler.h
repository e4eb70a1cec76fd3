// The generators that write the log of `ocelot profile`. See docs/profiler.md.
#pragma once

#include <memory>
#include <vector>

#include "ocelot/trace/generator.h"

namespace ocelot::profiler {

// None unless this process is being profiled.
std::vector<std::shared_ptr<Generator>> makeGenerators(
    const std::shared_ptr<GeneratorServices>& services);

std::shared_ptr<Generator> makeLineCounter(std::shared_ptr<GeneratorServices> services);

}  // namespace ocelot::profiler
