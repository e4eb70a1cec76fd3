#pragma once

#include "executive/llvm/codegen/values.h"

namespace ocelot::jit {

// Runs a loop of one block to its end for each lane in turn. `lanes` and `trips` are variables: the
// lanes that are not done, and the trips left in the warp's turn. If those run out or a check
// fails, it goes to the scope's fallback, with those lanes at the start of a trip.
void emitLaneLoop(const Scope& scope, const PlannedBlock& block, Ir lanes, Ir trips);

}  // namespace ocelot::jit
