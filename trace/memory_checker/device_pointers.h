#pragma once

#include <memory>

#include "ocelot/trace/generator.h"

namespace ocelot::trace {

// Reports the segmentation fault of a host that dereferences device memory, and then lets it take
// its course. Once for each process.
void reportDevicePointers(std::shared_ptr<GeneratorServices> services);

}  // namespace ocelot::trace
