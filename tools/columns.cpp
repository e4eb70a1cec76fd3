#include "tools/columns.h"

#include <algorithm>

namespace ocelot::tools {
namespace {

// In characters of UTF-8.
std::size_t widthOf(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::vector<std::string> alignedLines(const std::vector<std::vector<std::string>>& rows,
                                      const std::vector<bool>& toRight) {
  std::vector<std::size_t> widths(toRight.size());
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], widthOf(row[i]));
  }
  std::vector<std::string> lines;
  for (const std::vector<std::string>& row : rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - widthOf(row[i]), ' ');
      line += "  " + (toRight[i] ? padding + row[i] : row[i] + padding);
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

}  // namespace ocelot::tools
