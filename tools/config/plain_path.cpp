#include "tools/config/plain_path.h"

#include <fmt/core.h>

#include <filesystem>

#include "support/diagnostics.h"
#include "support/user_folders.h"

namespace ocelot::tools {
namespace {

bool isPlain(const std::string& path) {
  return path.starts_with('/') && path.find_first_of(" \t\n,:;'\"`$&|<>()[]*?\\") == path.npos;
}

}  // namespace

std::string plainPath(const std::string& folder) {
  if (isPlain(folder)) return folder;
  if (const std::string cache = userCacheFolder(); isPlain(cache)) {
    const std::filesystem::path link =
        fmt::format("{}/links/{:x}", cache, std::hash<std::string>()(folder));
    std::error_code ignored;  // The link may exist already.
    create_directories(link.parent_path(), ignored);
    create_symlink(folder, link, ignored);
    if (read_symlink(link, ignored) == folder) return link;
  }
  throw Error(
      fmt::format("the path '{}' cannot be given to a compiler in flags. Move Ocelot, or set "
                  "XDG_CACHE_HOME to a writable folder with a plain name, to hold a link to it",
                  folder));
}

}  // namespace ocelot::tools
