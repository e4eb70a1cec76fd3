#pragma once

#include "executive/emulated/machine/lanes.h"

namespace ocelot::emulated {

// Tells Generator::access of an access that Lanes::locate has found.
void announceAccess(const Lanes& lanes, const AccessShape& shape, const std::uint64_t* addresses,
                    const Located& located);

}  // namespace ocelot::emulated
