// What kernels allocate.
#pragma once

#include "ocelot/trace/warp_events.h"

namespace ocelot {

// One lane's malloc or free has succeeded. `instruction` is the call.
struct HeapEvent : WarpEvent {
  Address address;
  bool freed;
};

}  // namespace ocelot
