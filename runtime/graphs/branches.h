#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace ocelot::runtime {

struct BranchStep {
  std::vector<std::size_t> after;  // Earlier steps.
  bool mayWait = false;            // Perhaps for a step of another branch.
};

// Calls `run` for each step, after those that it depends on, and returns when all are done. Steps
// run in order on this thread, but those that are ready while one may be waiting get another.
void runBranches(const std::vector<BranchStep>& steps, const std::function<void(std::size_t)>& run);

}  // namespace ocelot::runtime
