#pragma once

#include <functional>

#include "executive/device.h"

namespace ocelot::emulated {

class Speedup;

// Gives null for a kernel that is always to be interpreted. The hooks are that kernel's.
using SpeedupFactory =
    std::function<std::shared_ptr<Speedup>(const executive::Kernel&, const executive::Hooks&)>;

std::unique_ptr<executive::Device> makeDevice(executive::DeviceMemory& memory,
                                              const executive::Hooks& hooks,
                                              const executive::DeviceOptions& options,
                                              SpeedupFactory speedups);

}  // namespace ocelot::emulated
