// What one device may do with another's memory. Thread-safe.
#pragma once

#include <memory>
#include <vector>

#include "runtime/memory/region.h"

namespace ocelot::runtime {

class Context;
class Stream;

// Lets the kernels of `context` use what `peer` allocates outside pools and mappings.
void enablePeerAccess(Context& context, Context& peer);
void disablePeerAccess(Context& context, Context& peer);
// For a context that goes away.
void forgetPeersOf(const Context& context);

// A copy that names no stream takes turns with the legacy streams of the other devices whose memory
// it touches: it follows their work when this is made, and precedes their later work from finish().
class PeerOrder {
 public:
  PeerOrder(const Copy& copy, Stream& stream);
  void finish() const;

 private:
  Stream& stream_;
  std::vector<std::shared_ptr<Context>> others_;
};

}  // namespace ocelot::runtime
