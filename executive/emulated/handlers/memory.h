#pragma once

#include "executive/emulated/machine/code.h"

namespace ocelot::emulated {

// The handler of a memory op whose detail is complete. Its immediate is added to the address.
Handler memoryHandler(const OpDetail& detail);

// The handler that can make any access, and reports faults.
const Op* laneByLane(const Op* op, Warp& warp, std::byte* registers);
// Makes the access whose places are known.
const Op* transferLocated(const Op* op, Located& located, Warp& warp);

}  // namespace ocelot::emulated
