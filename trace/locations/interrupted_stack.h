#pragma once

#include <ucontext.h>

#include <span>

namespace ocelot::trace {

// In a signal handler: the stack of the code that was interrupted, as return addresses. Returns
// their number. It allocates nothing if a stack has been captured before.
int interruptedStack(const ucontext_t& context, std::span<void*> frames);

}  // namespace ocelot::trace
