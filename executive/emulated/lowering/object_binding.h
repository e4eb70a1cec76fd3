// Gives each access the object that its address was derived from.
#pragma once

#include "executive/emulated/lowering/function_lowering.h"

namespace ocelot::emulated {

// For the steps from `firstStep` on, which `in` has made.
void bindObjects(Lowerer& in, const ptx::BaseObjects& bases, std::size_t firstStep);

}  // namespace ocelot::emulated
