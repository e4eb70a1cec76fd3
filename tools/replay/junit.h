#pragma once

#include <string>
#include <vector>

#include "trace/checkpoint/replay.h"

namespace ocelot::tools {

// One test case for each file, with the verdict at the same index.
std::string junitXml(const std::vector<std::string>& files,
                     const std::vector<checkpoint::Verdict>& verdicts);

}  // namespace ocelot::tools
