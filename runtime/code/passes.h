// The application's changes to PTX, made as each module is loaded. Thread-safe.
#pragma once

#include <vector>

#include "ocelot/transforms/Pass.h"
#include "ptx/fatbin.h"

namespace ocelot::runtime {

void addPass(transforms::Pass& pass);
void removePass(transforms::Pass& pass);
void clearPasses();

// Throws Error.
std::vector<ptx::PtxText> afterPasses(std::vector<ptx::PtxText> texts);

}  // namespace ocelot::runtime
