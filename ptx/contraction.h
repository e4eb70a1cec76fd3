#pragma once

#include "ptx/function.h"

namespace ocelot::ptx {

// Fuses `mul` with `add` or `sub` into `fma` wherever NVIDIA's assembler does. The result may
// have more registers, and floating-point sources of `fma` that are `negated` (a sign flip).
// Instructions come and go, so their indices change; labels are kept right.
void contract(Body& body);

}  // namespace ocelot::ptx
