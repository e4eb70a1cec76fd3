#pragma once

#include <memory>
#include <string>

#include "ocelot/trace/generator.h"

namespace ocelot::trace {

// The generator of the shared library at this absolute path. Throws Error, which says why not.
std::shared_ptr<Generator> loadPlugin(const std::string& path,
                                      const std::shared_ptr<GeneratorServices>& services);

}  // namespace ocelot::trace
