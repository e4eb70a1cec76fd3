#include "support/path_pattern.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/text.h"

namespace ocelot {
namespace {

constexpr std::string_view kVariableOpens = "%q{";

// Removes %q{NAME} from the start of the text, and gives its value.
std::string takeVariable(std::string_view& text) {
  const std::size_t end = text.find('}');
  if (end == std::string_view::npos) {
    throw Error(fmt::format("'{}' has no closing brace", printable(text)));
  }
  const std::string name(text.substr(kVariableOpens.size(), end - kVariableOpens.size()));
  text.remove_prefix(end + 1);
  const char* value = std::getenv(name.c_str());
  if (!value) throw Error(fmt::format("the environment variable {} is not set", printable(name)));
  return value;
}

}  // namespace

std::string expandPath(std::string_view pattern) {
  std::string path;
  while (!pattern.empty()) {
    if (pattern.starts_with(kVariableOpens)) {
      path += takeVariable(pattern);
    } else if (pattern.starts_with("%p")) {
      path += std::to_string(getpid());
      pattern.remove_prefix(2);
    } else {
      path += pattern.front();
      pattern.remove_prefix(pattern.starts_with("%%") ? 2 : 1);
    }
  }
  return path;
}

std::string literalPattern(std::string_view path) { return replaced(path, "%", "%%"); }

std::string absolutePattern(const std::string& pattern) {
  // A variable at the start, such as HOME, decides for itself.
  if (pattern.empty() || pattern.starts_with('/') || pattern.starts_with(kVariableOpens)) {
    return pattern;
  }
  return literalPattern(workingDirectory()) + pattern;
}

}  // namespace ocelot
