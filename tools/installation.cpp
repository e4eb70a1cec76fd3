#include "tools/installation.h"

#include <unistd.h>

#include <climits>

#include "support/diagnostics.h"

namespace ocelot::tools {

Installation Installation::find() {
  std::string path(PATH_MAX, '\0');
  const ssize_t length = readlink("/proc/self/exe", path.data(), path.size());
  if (length <= 0) throw Error("cannot find Ocelot's own files, because /proc is not mounted");
  path.resize(length);
  const std::string binaries = path.substr(0, path.rfind('/'));
  return {binaries.substr(0, binaries.rfind('/'))};
}

}  // namespace ocelot::tools
