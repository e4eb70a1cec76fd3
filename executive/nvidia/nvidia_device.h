#pragma once

#include "executive/device.h"

namespace ocelot::nvidia {

// Passes launches to the machine's first GPU. Throws Error if that cannot be used.
std::unique_ptr<executive::Device> makeDevice(executive::DeviceMemory& memory,
                                              const executive::Hooks& hooks,
                                              const executive::DeviceOptions& options);

}  // namespace ocelot::nvidia
