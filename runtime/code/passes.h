// The application's changes to PTX, made as each module is loaded. Thread-safe.
#pragma once

#include <vector>

#include "ptx/fatbin.h"

namespace ocelot::runtime {

// Throws Error.
std::vector<ptx::PtxText> afterPasses(std::vector<ptx::PtxText> texts);

}  // namespace ocelot::runtime
