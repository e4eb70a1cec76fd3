#include "support/temporary_folder.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "support/diagnostics.h"
#include "support/files.h"

namespace ocelot {

TemporaryFolder::TemporaryFolder() {
  const char* const parents[] = {std::getenv("TMPDIR"), "/tmp", "/dev/shm"};
  for (const char* parent : parents) {
    if (!parent || *parent == '\0') continue;
    path_ = absolutePath(parent) + "/ocelot-XXXXXX";
    if (mkdtemp(path_.data())) return;
  }
  throw Error(fmt::format("cannot create a temporary folder: {}; set TMPDIR to a writable folder",
                          std::strerror(errno)));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace ocelot
