#pragma once

#include <cstdint>
#include <vector>

#include "ptx/function.h"

namespace ocelot::ptx::fusion {

// Indices of instructions that always execute one after the other.
using Run = std::vector<std::uint32_t>;

// The basic blocks as NVIDIA's assembler sees them: a jump to a label that nothing else reaches
// does not end one, and an instruction that it expands into branches does.
std::vector<Run> straightRuns(const Body& body);

}  // namespace ocelot::ptx::fusion
