#pragma once

#include <string>

namespace ocelot::tools {

// `ocelot parse`: says whether each kernel in the file can run, or with `print` prints the file's
// PTX from the IR. Returns the exit status.
int parse(const std::string& path, bool print);

}  // namespace ocelot::tools
