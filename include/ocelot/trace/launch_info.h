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
  Dim3 cluster;
  // An array whose size the launch gives has size 0 here, and starts at `dynamicSharedOffset`.
  std::span<const SpaceVariable> sharedVariables;
  std::uint32_t dynamicSharedOffset = 0;
};

}  // namespace ocelot
