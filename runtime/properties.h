// A device describes itself as an H100, but for its name, the size of its memory, and what follows
// from an older compute capability.
#pragma once

#include <cstddef>
#include <string>

#include "runtime/api.h"

namespace ocelot::runtime {

// The H100's, as major * 10 + minor.
inline constexpr unsigned kNewestCapability = 90;
unsigned computeCapability();

std::string deviceName(unsigned device);
CUuuid deviceUuid(unsigned device);

// These fail for a number that names no attribute. The first is for what all devices have alike.
int deviceAttribute(CUdevice_attribute which);
int deviceAttribute(CUdevice_attribute which, unsigned device);

inline std::size_t deviceSize(CUdevice_attribute which) {
  return static_cast<std::size_t>(deviceAttribute(which));
}

}  // namespace ocelot::runtime
