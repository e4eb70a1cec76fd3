#pragma once

#include "executive/emulated/lowering/step.h"

namespace ocelot::emulated {

// Optimises the steps, and fills in the function's ops and what the kernel must know of them.
void emitOps(LoweredFunction lowered, DecodedFunction& function, DecodedKernel& kernel);

}  // namespace ocelot::emulated
