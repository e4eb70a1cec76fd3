#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ocelot/trace/basics.h"

namespace ocelot::executive {

class LaunchWatch;
struct Kernel;

// A launch whose configuration the caller has validated. The caller keeps the module alive.
struct Launch {
  Kernel* kernel = nullptr;
  Dim3 grid, block;
  std::optional<Dim3> cluster;
  std::uint32_t dynamicSharedBytes = 0;
  bool cooperative = false;
  std::vector<std::byte> parameters;  // Laid out as Kernel::parameters says.
  std::uint64_t work = 0;             // For LaunchInfo.
  LaunchWatch* watch = nullptr;       // Set if the launch is being recorded or replayed.
  int priority = 0;                   // As in CUDA, a lower number is more urgent.
};

}  // namespace ocelot::executive
