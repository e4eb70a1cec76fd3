#pragma once

namespace ocelot {

// Ends this process by the signal, with no core dump. It may be called from a handler.
[[noreturn]] void dieBy(int signal);

}  // namespace ocelot
