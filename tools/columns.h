#pragma once

#include <string>
#include <vector>

namespace ocelot::tools {

// A line for each row, with the cells in columns. Each has two spaces before it.
std::vector<std::string> alignedLines(const std::vector<std::vector<std::string>>& rows,
                                      const std::vector<bool>& toRight);

}  // namespace ocelot::tools
