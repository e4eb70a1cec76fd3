// What one device may do with another's memory. Thread-safe.
#pragma once

namespace ocelot::runtime {

class Context;

// Lets the kernels of `context` use what `peer` allocates outside pools and mappings.
void enablePeerAccess(Context& context, Context& peer);
void disablePeerAccess(Context& context, Context& peer);
// For a context that goes away.
void forgetPeersOf(const Context& context);

}  // namespace ocelot::runtime
