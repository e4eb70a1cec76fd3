// Where control can go from an instruction. A call counts as one step.
#pragma once

#include <cstdint>
#include <vector>

#include "ptx/function.h"

namespace ocelot::ptx {

// The indices of the instructions that it may jump to. One may be the end of the body.
std::vector<std::uint32_t> jumpTargets(const Body& body, const Instruction& instruction);
// Whether a thread that runs it jumps, returns or ends.
bool leaves(const Instruction& instruction);
// Whether a thread may go on to the next in the text.
bool fallsThrough(const Instruction& instruction);

}  // namespace ocelot::ptx
