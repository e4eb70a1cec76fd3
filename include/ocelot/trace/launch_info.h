#pragma once

#include <cstdint>
#include <string_view>

#include "ocelot/trace/basics.h"

namespace ocelot {

struct LaunchInfo {
  std::uint64_t id = 0;     // Counts the launches of all devices from 0.
  std::string_view kernel;  // Mangled.
  Dim3 grid, block;
  std::uint32_t staticSharedBytes = 0, dynamicSharedBytes = 0;
  unsigned device = 0;
  std::uint64_t work = 0;  // The WorkEvent::id that this launch is, or is part of; 0 if none.
};

}  // namespace ocelot
