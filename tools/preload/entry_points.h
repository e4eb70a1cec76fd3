// This library exports every function of the runtime and the driver as a jump into libocelot.so,
// which it loads at the first call. So a process that makes none never pays for the emulator.
#pragma once

#include <string_view>

namespace ocelot::preload {

// The address of the function with this name behind the prefix, or null if the API has none.
const void* findEntryPoint(std::string_view name, std::string_view prefix = {});

// The copy that the program is linked against, or else the one in the folder above this library.
// As dlopen, it gives null if that fails.
void* openOwnLibrary(const char* name);

}  // namespace ocelot::preload
