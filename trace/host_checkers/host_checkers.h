// The checkers that watch only what the host does.
#pragma once

#include <memory>

#include "ocelot/trace/generator.h"

namespace ocelot::trace {

// Reports what a context still holds when it ends.
std::shared_ptr<Generator> makeLeakChecker(std::shared_ptr<GeneratorServices> services);

// Reports calls that fail or are undefined, and failed launches that the program never learns of.
// If `memoryIsChecked`, it leaves out what the memory checker explains better.
std::shared_ptr<Generator> makeApiChecker(std::shared_ptr<GeneratorServices> services,
                                          bool memoryIsChecked);

// Reports the segmentation fault of a host that dereferences device memory, and then lets it take
// its course. Once for each process.
void reportDevicePointers(std::shared_ptr<GeneratorServices> services);

}  // namespace ocelot::trace
