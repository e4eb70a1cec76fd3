#pragma once

#include "executive/device.h"

namespace ocelot::runtime {

// Lets the device's kernels call the functions of cuda_device_runtime_api.h.
void defineDeviceRuntime(executive::Device& device);

}  // namespace ocelot::runtime
