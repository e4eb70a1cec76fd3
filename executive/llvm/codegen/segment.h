#pragma once

#include "executive/llvm/codegen/values.h"

namespace ocelot::jit {

// Emits a compiled segment: its checks, which jump to the scope's fallback, and then its work.
void emitSegment(const Scope& scope, const Segment& segment);

}  // namespace ocelot::jit
