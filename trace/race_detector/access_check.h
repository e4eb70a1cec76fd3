#pragma once

#include "trace/race_detector/state.h"

namespace ocelot::trace::race {

// Compares an access with those remembered, reports the races, and remembers it.
void checkAccess(ClusterState& cluster, const AccessEvent& event);

}  // namespace ocelot::trace::race
