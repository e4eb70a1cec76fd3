#pragma once

#include <span>

#include "ocelot/trace/work_events.h"
#include "runtime/streams/operation.h"

namespace ocelot::runtime {

// Validates the steps.
WordOperations makeWordOperations(std::span<const CUstreamBatchMemOpParams> steps);

std::vector<WordStep> describe(const WordOperations& operations);

// False if some of the memory is no longer there. A fault elsewhere in the context ends a wait.
bool perform(const WordOperations& operations, const StickyError& error);

}  // namespace ocelot::runtime
