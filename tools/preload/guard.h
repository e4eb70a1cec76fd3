// Keeps a copy of NVIDIA's runtime that could not be redirected from running unnoticed.
#pragma once

#include "support/loaded_object.h"

namespace ocelot::preload {

// Whether the code at this address may look up the driver's functions. If it belongs to such a
// copy, the user is told what to do; the process then ends if the copy is the executable's.
bool mayUseDriver(const void* caller);

// Says so if the object is NVIDIA's driver, which only its full path can load.
void noticeDriver(const LoadedObject& object);

}  // namespace ocelot::preload
