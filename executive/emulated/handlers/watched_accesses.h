#pragma once

#include "executive/emulated/machine/code.h"
#include "executive/hooks.h"

namespace ocelot::emulated {

bool isWatched(const MemoryOperation& memory, const executive::Hooks& hooks);

// The handler of an op that tells the hooks of the access that the next op makes. Where the access
// is unusual, or must be told of again afterwards, it makes it itself and skips that op.
Handler watchingHandler(const OpDetail& detail);

}  // namespace ocelot::emulated
