// A shared access whose addresses are fixed for a launch is checked once, in the prologue. That
// leaves its verdict in a byte of the frame, which both ops have as their third slot.
#pragma once

#include "executive/emulated/machine/code.h"

namespace ocelot::emulated {

bool canBeSteady(const MemoryOperation& memory);
Handler steadyCheckHandler(const OpDetail& detail);
// It leaves to `memoryHandler` what the check has not passed.
Handler steadyAccessHandler(const OpDetail& detail);

}  // namespace ocelot::emulated
