// Adds -lineinfo to the options of NVRTC and nvJitLink, of any version, however they are loaded.
// Their symbols are changed in memory to name wrappers, so dlsym and the loader hand those out.
#pragma once

#include "support/loaded_object.h"

namespace ocelot::preload {

// For each object, before its constructors run and after those of its dependencies.
void wrapCompilers(const LoadedObject& object);

}  // namespace ocelot::preload
