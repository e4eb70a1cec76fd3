#pragma once

#include <string>

#include "ocelot/trace/basics.h"

namespace ocelot::test {

// For tests/executive/machine.h. It may race, and now and then it faults.
struct GeneratedKernel {
  std::string body, declarations;
  Dim3 grid, block;
};

GeneratedKernel generateKernel(unsigned seed);

}  // namespace ocelot::test
