// NVIDIA's binary libraries that Ocelot does not replace. They load as usual, but cannot work.
#pragma once

#include "support/loaded_object.h"

namespace ocelot::preload {

// Whether the object is one, by its name.
bool isBinaryLibrary(const LoadedObject& object);

// If it is, its functions are made to return "not supported", and the first call says why. Those
// that only give a version or an error's text are left alone.
void closeLibrary(const LoadedObject& object);

}  // namespace ocelot::preload
