// Lists who waits where, for the generators.
#pragma once

#include "executive/emulated/machine/block.h"

namespace ocelot::emulated {

// Adds to the launch's waits those of all warps of a cluster that is between two rounds.
void recordWaits(Cluster& cluster);

// These end a launch that watches synchronisation.
[[noreturn]] void abortInDeadlock(Cluster& cluster);
// For a warp all of whose lanes are blocked.
[[noreturn]] void abortInDeadlock(Warp& warp);

}  // namespace ocelot::emulated
