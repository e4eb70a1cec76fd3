#pragma once

#include <string>

#include "ocelot/trace/basics.h"
#include "ptx/module.h"

namespace ocelot::nvidia {

// Whether it takes a texture or a surface.
bool takesHandle(ptx::Opcode opcode);

// The module's text, in which each such instruction finds its object in the table of GpuTextures.
std::string withHandleLookups(const ptx::Module& module, Address table);

}  // namespace ocelot::nvidia
