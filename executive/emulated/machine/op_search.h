// Finds the instruction to name for lanes that have stopped at an op.
#pragma once

#include "executive/emulated/machine/code.h"

namespace ocelot::emulated {

// Joins and jumps belong to no instruction. This gives the first op that does on the way from
// `op`, or for a loop that has none, the last one before `op`.
const Op* nextInstruction(const DecodedFunction& function, const Op* op);

// The barrier that holds lanes which will go on at `op`.
const Op* barrierBefore(const DecodedFunction& function, const Op* op);

}  // namespace ocelot::emulated
