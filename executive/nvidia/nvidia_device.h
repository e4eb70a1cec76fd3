#pragma once

#include "executive/device.h"

namespace ocelot::nvidia {

// Passes launches to the machine's first GPU. Throws Error if that cannot be used.
std::unique_ptr<executive::Device> makeDevice(executive::DeviceMemory& memory,
                                              const executive::Hooks& hooks,
                                              const executive::DeviceOptions& options);

// The nanoseconds of the last kernel that this thread has run on the GPU; 0 when asked again.
std::uint64_t takeKernelTime();

}  // namespace ocelot::nvidia
