#pragma once

#include "executive/emulated/machine/warp.h"
#include "executive/llvm/context.h"
#include "executive/llvm/plan/bridge.h"

namespace ocelot::jit {

// What the interpreter would allow around an address; empty if it would take a closer look.
// A local window has no bytes, since each warp has its own.
Window windowAround(const WindowUse& use, const emulated::Warp& warp, Address address);

}  // namespace ocelot::jit
