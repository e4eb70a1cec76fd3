#pragma once

#include <string_view>

namespace ocelot::executive {

// Whether this is an entry point of CUDA's device runtime. Only the host's definition of one
// counts: the bodies that libcudadevrt brings need NVIDIA's driver.
constexpr bool isDeviceRuntime(std::string_view function) {
  return function.starts_with("__cudaCDP2") || function.starts_with("cudaLaunchDevice") ||
         function.starts_with("cudaGetParameterBuffer");
}

}  // namespace ocelot::executive
