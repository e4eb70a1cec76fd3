// What the hooks are told of an instruction's place in the memory model.
#pragma once

#include "ocelot/trace/memory_model.h"
#include "ptx/instruction.h"

namespace ocelot::emulated {

// With the defaults of PTX for what is not written.
AccessSemantics semanticsOf(const ptx::Instruction& instruction);

}  // namespace ocelot::emulated
