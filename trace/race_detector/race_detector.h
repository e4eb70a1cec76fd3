#pragma once

#include <memory>

#include "ocelot/trace/generator.h"

namespace ocelot::trace {

// Finds accesses within a launch that conflict and that nothing orders. See docs/race-detector.md.
std::shared_ptr<Generator> makeRaceDetector(std::shared_ptr<GeneratorServices> services,
                                            bool ignoreIrrelevantWrites);

}  // namespace ocelot::trace
