#pragma once

#include "ocelot/trace/warp_events.h"
#include "trace/stream_checker/touches.h"

namespace ocelot::trace {

// The event's instruction with the calls that led to it. It lasts for ever. Thread-safe, and cheap
// after the first time in a launch.
const Site& siteOf(const WarpEvent& event);

}  // namespace ocelot::trace
