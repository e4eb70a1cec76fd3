// The device describes itself as an H100, but for its name and the size of its memory.
#pragma once

#include <cstddef>
#include <string_view>

#include "runtime/api.h"

namespace ocelot::runtime {

inline constexpr std::string_view kDeviceName = "Ocelot PTX Emulator (H100)";
inline constexpr CUuuid kDeviceUuid = {
    {'O', 'c', 'e', 'l', 'o', 't', '-', 'd', 'e', 'v', 'i', 'c', 'e', '-', '0', '0'}};

// Fails for a number that names no attribute.
int deviceAttribute(CUdevice_attribute which);

inline std::size_t deviceSize(CUdevice_attribute which) {
  return static_cast<std::size_t>(deviceAttribute(which));
}

}  // namespace ocelot::runtime
