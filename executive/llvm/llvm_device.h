#pragma once

#include "executive/device.h"
#include "executive/llvm/options.h"

namespace ocelot::jit {

// As the configuration says.
Options configuredOptions(Options::When when);

// The interpreter's device, with its kernels compiled. See docs/llvm-device.md.
std::unique_ptr<executive::Device> makeDevice(executive::DeviceMemory& memory,
                                              const executive::Hooks& hooks,
                                              const executive::DeviceOptions& deviceOptions,
                                              const Options& options);

}  // namespace ocelot::jit
