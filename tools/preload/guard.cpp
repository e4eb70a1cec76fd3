#include "tools/preload/guard.h"

#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdarg>
#include <cstdio>

#include "tools/exit_status.h"
#include "tools/preload/loaded_object.h"
#include "tools/preload/redirect.h"

namespace ocelot::preload {
namespace {

constexpr std::size_t kMessageBytes = 2 * PATH_MAX;

// The same as ocelot::printError, which needs the C++ library.
void printError(const char* text) { dprintf(STDERR_FILENO, "==Ocelot== error: %s\n", text); }

// Why this object's copy of NVIDIA's runtime is out of reach; null if it has none, or it is not.
const char* obstacle(const LoadedObject& object) {
  // A text of cudaGetErrorString: every copy has it, with or without symbols.
  if (!object.hasConstant("driver version is insufficient for CUDA runtime")) return nullptr;
  switch (redirectionOf(object)) {
    case Redirection::Done: return nullptr;
    case Redirection::NoSymbols:
      return "is stripped, so Ocelot cannot replace the CUDA runtime that is linked into it. "
             "Relink it with `nvcc -cudart shared`, or do not strip it";
    case Redirection::OtherVersion:
      return "holds the runtime of another CUDA version, and Ocelot replaces that of CUDA 13. "
             "Rebuild it with CUDA 13";
    case Redirection::Missed:
      return "started before Ocelot could replace the CUDA runtime that is linked into it. "
             "Relink it with `nvcc -cudart shared`";
  }
  return nullptr;
}

}  // namespace

bool mayUseDriver(const void* caller) {
  const std::optional<LoadedObject> object = LoadedObject::containing(caller);
  if (!object) return true;

  // A caller asks for hundreds of functions in a row.
  static std::atomic<const void*> lastAdmitted, lastRefused;
  const void* identity = object->segments().data();
  if (identity == lastAdmitted) return true;
  if (identity == lastRefused) return false;

  const char* reason = obstacle(*object);
  (reason ? lastRefused : lastAdmitted) = identity;
  if (!reason) return true;
  if (object->isExecutable()) stop("%s %s.", object->name(), reason);
  char text[kMessageBytes];
  std::snprintf(text, sizeof text, "%s %s. Its CUDA calls will fail.", object->name(), reason);
  printError(text);
  return false;
}

void stop(const char* format, ...) {
  char text[kMessageBytes];
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  std::fflush(stdout);
  printError(text);
  _exit(tools::kCannotRun);
}

}  // namespace ocelot::preload
