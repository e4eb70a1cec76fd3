#pragma once

#include <vector>

#include "ocelot/trace/basics.h"
#include "ocelot/trace/source_location.h"

namespace ocelot::trace {

// The user's own frames, innermost first: none of Ocelot, of the system, or of the wrappers and
// launch stubs of the toolkit. Thread-safe. The first call loads libdw.
std::vector<SourceLocation> applicationFrames(const HostStack& stack);

}  // namespace ocelot::trace
