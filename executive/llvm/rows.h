// Rows of regular shape, in a frame.
#pragma once

#include <cstddef>

#include "executive/llvm/plan/plan.h"

namespace ocelot::jit {

// Fills each span from its first cell.
void expandRow(const Place& row, std::byte* registers);
// Sets the first cell of each span from these lanes. False, with no change, if they lack the shape.
bool condenseRow(const Place& row, std::byte* registers, LaneMask lanes);

// Whether these lanes, which must start at lane 0, have the row's shape.
bool hasShape(const Place& row, const std::byte* registers, LaneMask lanes);
// The best shape that they have, of those that indices and addresses commonly do.
Shape observeShape(Place row, const std::byte* registers, LaneMask lanes);

}  // namespace ocelot::jit
