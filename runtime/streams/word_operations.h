#pragma once

#include <span>

#include "runtime/streams/operation.h"

namespace ocelot::runtime {

// Validates the steps.
WordOperations makeWordOperations(std::span<const CUstreamBatchMemOpParams> steps);

// False if some of the memory is no longer there. A fault elsewhere in the context ends a wait.
bool perform(const WordOperations& operations, const StickyError& error);

}  // namespace ocelot::runtime
