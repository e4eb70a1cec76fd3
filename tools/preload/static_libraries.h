#pragma once

#include "support/loaded_object.h"

namespace ocelot::preload {

// If NVIDIA's static cuBLAS, cuFFT or cuRAND is linked into the object, and the object is not
// stripped, their functions are made to jump to ours.
void displaceStaticLibraries(const LoadedObject& object);

}  // namespace ocelot::preload
