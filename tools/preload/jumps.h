// Writes jumps over the functions of a loaded object.
#pragma once

#include <array>

#include "tools/preload/loaded_object.h"

namespace ocelot::preload {

using Jump = std::array<unsigned char, 13>;
Jump jumpTo(const void* target);
// The same, but it leaves its own end on the stack.
Jump callOf(const void* target);

bool hasRoomForJump(const Elf64_Sym& function);
// Stops the program if the system refuses.
void protectCode(const LoadedObject& object, int protection);

}  // namespace ocelot::preload
