// What a device shares with the functions that the host defines for kernels.
#pragma once

#include <string_view>

namespace ocelot::executive {

class Device;
class DeviceHeap;

// Whether this is an entry point of CUDA's device runtime. Only the host's definition of one
// counts: the bodies that libcudadevrt brings need NVIDIA's driver.
constexpr bool isDeviceRuntime(std::string_view function) {
  return function.starts_with("__cudaCDP2");
}

// The heap behind malloc and free in the device's kernels.
DeviceHeap& heapOf(Device& device);

}  // namespace ocelot::executive
