#pragma once

#include <string>

namespace ocelot::tools {

// Where the parts of Ocelot are, found from the path of the running tool.
struct Installation {
  std::string prefix;

  static Installation find();

  std::string binaries() const { return prefix + "/bin"; }
  std::string headers() const { return prefix + "/include"; }
  std::string libraries() const { return prefix + "/lib"; }
  // Libraries that take the place of NVIDIA's.
  std::string replacements() const { return libraries() + "/ocelot"; }
};

}  // namespace ocelot::tools
