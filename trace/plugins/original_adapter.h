#pragma once

#include <memory>

#include "ocelot/executive/ExecutableKernel.h"
#include "ocelot/trace/TraceGenerator.h"
#include "ocelot/trace/generator.h"

namespace ocelot::trace {

// Gives events to a generator that was written for the original GPU Ocelot. Before each launch,
// the caller sets the device, constantBytes and argumentBytes of `kernel`; the adapter the rest.
std::shared_ptr<Generator> adaptOriginal(::trace::TraceGenerator& generator,
                                         std::shared_ptr<::executive::ExecutableKernel> kernel);

}  // namespace ocelot::trace
