#pragma once

#include <cstddef>
#include <functional>

namespace ocelot::tools {

// Calls work(0) to work(count - 1) on all cores. If any throw, it rethrows the earliest's
// exception.
void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace ocelot::tools
