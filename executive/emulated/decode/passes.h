// The passes between lowering and emission, in the order in which they run.
#pragma once

#include "executive/emulated/decode/flow_graph.h"

namespace ocelot::emulated {

// Sets ValueInfo::assignedOnce, and replaces copies of such values by the originals. Values that
// may be read before they are set start as zeros.
void propagateCopies(FlowGraph& graph);
// Changing the host's rounding is slow, and every `expf` would do it twice.
void avoidModeSwitches(FlowGraph& graph);
void removeDeadSteps(FlowGraph& graph);
// Moves what is the same in every block of a launch to the prologue. For kernels only.
void hoistInvariants(FlowGraph& graph);
// Sets ValueInfo::varying, and BasicBlock::lanesMayWait.
void findVaryingValues(FlowGraph& graph);
// Has accesses take a scalar base and a 32-bit index in place of a row of 64-bit addresses.
void fuseAddresses(FlowGraph& graph);
// Adds the moves that make rows of scalars wherever a handler needs them.
void expandScalars(FlowGraph& graph);

// Whether the step runs once for all lanes.
bool runsAsScalar(const FlowGraph& graph, const Step& step);
// The bits that a Selector takes.
unsigned scalarSourcesOf(const FlowGraph& graph, const Step& step);

}  // namespace ocelot::emulated
