#include "trace/locations/interrupted_stack.h"

#include <execinfo.h>

#include <algorithm>

namespace ocelot::trace {

int interruptedStack(const ucontext_t& context, std::span<void*> frames) {
  char* const instruction = reinterpret_cast<char*>(context.uc_mcontext.gregs[REG_RIP]);
  const std::span all = frames.first(backtrace(frames.data(), static_cast<int>(frames.size())));
  const auto first = std::ranges::find(all, instruction);
  const auto end = std::copy(first, all.end(), all.begin());
  frames[0] = instruction + 1;  // A return address lies just behind the start of its call.
  return std::max(static_cast<int>(end - all.begin()), 1);
}

}  // namespace ocelot::trace
