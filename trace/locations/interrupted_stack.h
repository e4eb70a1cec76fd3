#pragma once

#include <ucontext.h>

#include <span>

namespace ocelot::trace {

// In a signal handler: the stack of the code that was interrupted, as return addresses. Returns
// their number. It allocates nothing if a stack has been captured before.
int interruptedStack(const ucontext_t& context, std::span<void*> frames);

// In a handler of SIGSEGV: whether the access was a write.
inline bool faultedOnWrite(const ucontext_t& context) {
  constexpr greg_t kWriteBit = 2;
  return (context.uc_mcontext.gregs[REG_ERR] & kWriteBit) != 0;
}

}  // namespace ocelot::trace
