#pragma once

#include <map>
#include <string>
#include <vector>

namespace ocelot::debugger {

// The text of source files, each read once.
class Sources {
 public:
  // The path, or else a file of that name in one of the folders (a line each) or the working one.
  static std::string find(const std::string& path, const std::string& folders);

  // Throws Error.
  const std::vector<std::string>& linesOf(const std::string& path);

 private:
  std::map<std::string, std::vector<std::string>> lines_;
};

}  // namespace ocelot::debugger
