#pragma once

#include "support/loaded_object.h"

namespace ocelot::preload {

// The search path leads to Ocelot's cuBLAS, cuFFT and cuRAND, but an RPATH or a full path still
// leads to NVIDIA's. If this is one of those, its functions are made to jump to ours, and none of
// its own code runs. Returns whether it was.
bool displaceLibrary(const LoadedObject& object);

}  // namespace ocelot::preload
