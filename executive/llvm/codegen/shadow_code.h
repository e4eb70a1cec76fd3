#pragma once

#include <llvm-c/Types.h>

#include "executive/llvm/stepping/shadow.h"

namespace ocelot::jit {

inline constexpr const char* kShadowTable = "ocelot_shadow";

// Fills an empty module, which is to be compiled without optimisation.
void emitShadow(LLVMModuleRef module, const stepping::ShadowPlan& plan);

}  // namespace ocelot::jit
