#pragma once

#include <string>

#include "tools/profile/account.h"

namespace ocelot::profiler {

// JSON in the Trace Event Format, which Perfetto opens. It leaves out what is shorter than `least`.
std::string timelineJson(const Recording& recording, const Account& account, Time least = 0);

// The least length with which the timeline has no more than this many calls, ranges and works.
Time leastToKeep(const Recording& recording, std::size_t count);

}  // namespace ocelot::profiler
