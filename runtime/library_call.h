#pragma once

#include "ocelot/library.h"

namespace ocelot::runtime {

// See runLibraryCall.
int enterLibrary(const char* name, const std::function<LibraryStatus()>& body);

}  // namespace ocelot::runtime
