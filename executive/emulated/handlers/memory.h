#pragma once

#include "executive/emulated/machine/code.h"

namespace ocelot::emulated {

// The handler of a memory op whose detail is complete. Its immediate is added to the address.
// If `watched`, every access takes the path that tells the hooks.
Handler memoryHandler(const OpDetail& detail, bool watched);

}  // namespace ocelot::emulated
