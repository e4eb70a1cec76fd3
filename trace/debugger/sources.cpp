#include "trace/debugger/sources.h"

#include <algorithm>

#include "support/files.h"
#include "support/text.h"

namespace ocelot::debugger {
namespace {

constexpr std::size_t kLargestFile = 64 << 20, kLongestLine = 1000;

// Tabs stay.
std::string shown(std::string line) {
  if (line.size() > kLongestLine) line.replace(kLongestLine, line.npos, "...");
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' && c != '\t'; }, ' ');
  return line;
}

}  // namespace

std::string Sources::find(const std::string& path, const std::string& folders) {
  if (isRegularFile(path)) return normalPath(absolutePath(path));
  for (const std::string& folder : splitLines(folders + workingDirectory())) {
    const std::string candidate = folder + '/' + std::string(baseName(path));
    if (isRegularFile(candidate)) return normalPath(candidate);
  }
  return path;
}

const std::vector<std::string>& Sources::linesOf(const std::string& path) {
  if (const auto known = lines_.find(path); known != lines_.end()) return known->second;
  std::vector<std::string> lines = splitLines(plainText(readFile(path, kLargestFile)));
  for (std::string& line : lines) line = shown(std::move(line));
  return lines_[path] = std::move(lines);
}

}  // namespace ocelot::debugger
