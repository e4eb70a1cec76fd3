#include "tools/config/plain_path.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "support/diagnostics.h"

namespace ocelot::tools {
namespace {

bool isPlain(const std::string& path) {
  return path.starts_with('/') && path.find_first_of(" \t\n,:;'\"`$&|<>()[]*?\\") == path.npos;
}

std::string cacheFolder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache && *cache) return cache;
  const char* home = std::getenv("HOME");
  return home ? std::string(home) + "/.cache" : "";
}

}  // namespace

std::string plainPath(const std::string& folder) {
  if (isPlain(folder)) return folder;
  if (const std::string cache = cacheFolder(); isPlain(cache)) {
    const std::filesystem::path link =
        fmt::format("{}/ocelot/links/{:x}", cache, std::hash<std::string>()(folder));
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
