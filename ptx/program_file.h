#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ptx/fatbin.h"

namespace ocelot::ptx {

// What extractFromFile finds in the file at this path, which may have `limit` bytes. Throws Error.
std::vector<std::vector<PtxText>> readPrograms(const std::string& path,
                                               std::size_t limit = std::size_t{4} << 30);

}  // namespace ocelot::ptx
