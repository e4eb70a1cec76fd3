#pragma once

#include <string>

#include "ocelot/trace/basics.h"

namespace ocelot::test {

// For tests/executive/machine.h. It may race, and now and then it faults.
struct GeneratedKernel {
  std::string body, declarations;
  Dim3 grid, block;
};

// Of the statements at the top level, each of which may be a loop or a branch with more inside.
inline constexpr unsigned kUsualStatements = 19;

GeneratedKernel generateKernel(unsigned seed, unsigned mostStatements = kUsualStatements);

}  // namespace ocelot::test
