// Replaces NVIDIA's runtime wherever a process has it: linked into the executable or a shared
// object, or loaded by its full path. A jump to our entry point goes over each of its functions.
#pragma once

#include "support/loaded_object.h"

namespace ocelot::preload {

enum class Redirection { Done, NoSymbols, OtherVersion, Missed };

// What became of an object that is known to hold NVIDIA's runtime.
Redirection redirectionOf(const LoadedObject& object);

}  // namespace ocelot::preload
