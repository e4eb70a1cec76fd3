#include "tools/preload/guard.h"

#include <sys/prctl.h>

#include <atomic>

#include "tools/preload/messages.h"
#include "tools/preload/missing_libraries.h"
#include "tools/preload/redirect.h"

namespace ocelot::preload {
namespace {

// Why this object's copy of NVIDIA's runtime is out of reach; null if it has none, or it is not.
const char* obstacle(const LoadedObject& object) {
  // A text of cudaGetErrorString: every copy has it, with or without symbols.
  if (!object.hasConstant("driver version is insufficient for CUDA runtime")) return nullptr;
  const Redirection redirection = redirectionOf(object);
  if (redirection != Redirection::Done && isBinaryLibrary(object)) {
    return "is one of NVIDIA's binary libraries, which need a real GPU";
  }
  switch (redirection) {
    case Redirection::Done: return nullptr;
    case Redirection::NoSymbols:
      return "is stripped, so Ocelot cannot replace the CUDA runtime that is linked into it. "
             "Relink it with `nvcc -cudart shared`, or do not strip it";
    case Redirection::OtherVersion:
      return "holds the runtime of another CUDA version, and Ocelot replaces those of CUDA 12 and "
             "13. Rebuild it with CUDA 13";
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
  print("error", "%s %s. Its CUDA calls will fail.", object->name(), reason);
  return false;
}

void noticeDriver(const LoadedObject& object) {
  if (object.soname() != "libcuda.so.1") return;
  char thread[16] = "";
  prctl(PR_GET_NAME, thread);
  if (std::string_view(thread) == "ocelot-driver") return;  // The nvidia device is loading it.
  // Our libraries of that name have no functions, or take them from libocelot.
  if (!object.mentions("cuInit") || object.mentions(OCELOT_LIBRARY)) return;
  print("warning",
        "%s was opened by its path, so calls into it do not reach Ocelot. Open it as libcuda.so.1.",
        object.name());
}

}  // namespace ocelot::preload
