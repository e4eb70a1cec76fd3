#pragma once

#include "executive/llvm/codegen/meaning_library.h"

namespace ocelot::jit {

// Emits the body of a CompiledCode.
void emitKernel(Builder& builder, const MeaningLibrary& meanings, const Plan& plan);

}  // namespace ocelot::jit
