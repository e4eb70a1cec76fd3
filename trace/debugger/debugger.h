#pragma once

#include <memory>

#include "ocelot/trace/generator.h"
#include "support/configuration.h"

namespace ocelot::debugger {

struct Attachment {
  // It must come before the other generators.
  std::shared_ptr<Generator> generator;
  // For those: the same services, whose findings stop the program.
  std::shared_ptr<GeneratorServices> services;
};

// Throws Error if `ocelot debug` cannot be reached.
Attachment attach(const DebuggerSettings& settings, std::shared_ptr<GeneratorServices> services);

}  // namespace ocelot::debugger
