// The tables of counts, and the advice that goes with them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/profile/recording.h"
#include "tools/profile/table.h"

namespace ocelot::profiler {

// The lines of each file that has counts and can be read. For code without line information, the
// instructions that ran.
using Sources = std::map<std::string, std::vector<std::string>>;
Sources readSources(const Recording& recording);

// The worst come first in both.
Table kernelCountTable(const Recording& recording);
Table lineTable(const Recording& recording, const Sources& sources);

}  // namespace ocelot::profiler
