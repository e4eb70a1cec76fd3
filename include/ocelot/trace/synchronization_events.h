// How threads meet and order their accesses.
#pragma once

#include "ocelot/trace/warp_events.h"

namespace ocelot {

// Lanes arrive at one of their block's barriers.
struct BarrierEvent : WarpEvent {
  unsigned barrier;
  bool waits;
};

}  // namespace ocelot
