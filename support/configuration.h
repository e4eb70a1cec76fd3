#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ocelot {

// The settings in force: the defaults, then configure.ocelot, then the launcher's flags.
struct Configuration {
  std::vector<std::string> devices{"emulated"};
  unsigned workers = 0;  // 0 means one for each available core.
  std::uint64_t seed = 0;
  bool asynchronousLaunch = true;
  bool checkMemory = true;
};

// This process's settings, read at the first call.
const Configuration& configuration();

}  // namespace ocelot
