#pragma once

#include "ptx/function.h"

namespace ocelot::ptx {

// Rewrites approximate f32 instructions where NVIDIA's optimising assembler changes their results:
// - One with a constant operand, other than tanh, becomes the correctly rounded constant.
// - Division by a constant becomes a `mul` by the correctly rounded reciprocal.
// - A division whose result may be added to becomes a reciprocal and a `mul`, which can then fuse.
// This comes before contraction. The result may have more registers and instructions.
void expandApproximations(Body& body);

}  // namespace ocelot::ptx
