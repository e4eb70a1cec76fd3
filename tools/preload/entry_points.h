// This library exports every function of the runtime and the driver as a jump into libocelot.so,
// which it loads at the first call. So a process that makes none never pays for the emulator.
#pragma once

#include <string_view>

namespace ocelot::preload {

// The address of the function with this name, or null if the API has none.
const void* findEntryPoint(std::string_view name);

}  // namespace ocelot::preload
