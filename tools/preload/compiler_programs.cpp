// Adds -lineinfo to the command lines of nvcc and ptxas, from inside those programs. Unlike
// NVCC_APPEND_FLAGS, that can leave a command with -G alone, and reaches ptxas too.
#include <unistd.h>

#include <climits>
#include <cstring>

#include "tools/preload/line_info.h"

namespace ocelot::preload {
namespace {

bool variableGivesLineInfo(const char* variable) {
  const char* const value = std::getenv(variable);
  for (const char* word = value; word && *word; word += std::strspn(word, " \t")) {
    const std::size_t length = std::strcspn(word, " \t");
    if (givesLineInfo({word, length}, "-G")) return true;
    word += length;
  }
  return false;
}

// glibc gives constructors the arguments of main.
[[gnu::constructor]] void restartCompiler(int count, char** arguments) {
  char path[PATH_MAX] = {};
  if (count < 2 || readlink("/proc/self/exe", path, sizeof path - 1) < 0) return;
  const bool isNvcc = std::string_view(path).ends_with("/nvcc");
  if (!isNvcc && !std::string_view(path).ends_with("/ptxas")) return;
  if (isNvcc &&
      (variableGivesLineInfo("NVCC_PREPEND_FLAGS") || variableGivesLineInfo("NVCC_APPEND_FLAGS"))) {
    return;
  }
  if (const OwnedWords extended = withLineInfo(Words(arguments, count), 1, isNvcc ? "-G" : "-g")) {
    execv(path, const_cast<char* const*>(extended.get()));
  }
}

}  // namespace
}  // namespace ocelot::preload
