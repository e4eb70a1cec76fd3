#pragma once

#include "executive/emulated/machine/lanes.h"

namespace ocelot::emulated {

// Tells a generator that takes faults of these lanes. Without one it ends the launch, unless a GPU
// would not notice.
void reportFaults(const Lanes& lanes, const AccessShape& shape, const std::uint64_t* addresses,
                  LaneMask faulting);

}  // namespace ocelot::emulated
