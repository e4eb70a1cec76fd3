// What the hooks are told of an instruction's place in the memory model.
#pragma once

#include <vector>

#include "ocelot/trace/memory_model.h"
#include "ptx/instruction.h"

namespace ocelot::emulated {

struct FlowGraph;

// With the defaults of PTX for what is not written.
AccessSemantics semanticsOf(const ptx::Instruction& instruction);

// For each block, whether it is in a loop that stores nothing outside local memory.
std::vector<bool> findLoopsWithoutStores(const FlowGraph& graph);

}  // namespace ocelot::emulated
