#include "support/user_folders.h"

#include <cstdlib>
#include <utility>

namespace ocelot {
namespace {

// A relative path does not count: it would be another folder for each process.
std::string userFolder(const char* ownVariable, const char* belowHome) {
  for (const auto& [variable, below] : {std::pair{ownVariable, ""}, {"HOME", belowHome}}) {
    const char* const folder = secure_getenv(variable);
    if (folder != nullptr && folder[0] == '/') return std::string(folder) + below + "/ocelot";
  }
  return {};
}

}  // namespace

std::string userCacheFolder() { return userFolder("XDG_CACHE_HOME", "/.cache"); }
std::string userStateFolder() { return userFolder("XDG_STATE_HOME", "/.local/state"); }

}  // namespace ocelot
