#pragma once

#include "tools/profile/recording.h"

namespace ocelot::profiler {

// Sets the blocker and the submitter of all work, and what each call waited for.
void findDependencies(Recording& recording);

}  // namespace ocelot::profiler
