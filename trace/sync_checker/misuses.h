#pragma once

#include <optional>

#include "ocelot/trace/finding.h"
#include "ocelot/trace/sync_fault_events.h"

namespace ocelot::trace {

// Nothing if the source has no mistake there.
std::optional<Finding> explainMisuse(const SyncFaultEvent& event);

}  // namespace ocelot::trace
