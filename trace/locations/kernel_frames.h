// The source lines of a place in a kernel.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocelot/trace/basics.h"
#include "ocelot/trace/instruction_info.h"

namespace ocelot::trace {

// The instruction, then the nearest calls that led to it.
std::vector<const InstructionInfo*> callStack(const InstructionInfo& instruction,
                                              const CallSite* caller, std::size_t mostCallers);

// `stack` is an instruction, then the calls that led to it. The user's innermost line comes first
// and has `role`, even if the instruction itself is in a header of the toolkit.
std::vector<SourceLocation> kernelFrames(std::span<const InstructionInfo* const> stack,
                                         std::string_view role);

// "(1,0,0)"
std::string coordinates(const Dim3& at);

}  // namespace ocelot::trace
