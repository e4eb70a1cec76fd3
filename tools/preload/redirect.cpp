#include "tools/preload/redirect.h"

#include <atomic>
#include <cerrno>
#include <cstring>

#include "tools/preload/compiler_libraries.h"
#include "tools/preload/elf_file.h"
#include "tools/preload/entry_points.h"
#include "tools/preload/guard.h"
#include "tools/preload/jumps.h"
#include "tools/preload/missing_libraries.h"
#include "tools/preload/replaced_libraries.h"
#include "tools/preload/static_libraries.h"

namespace ocelot::preload {
namespace {

constexpr std::string_view kRegistration = "__cudaRegisterFatBinary";

// The functions of NVIDIA's runtime that an object's symbols show.
class Runtime {
 public:
  explicit Runtime(const LoadedObject& object) : object_(object), file_(object.path()) {
    if (!file_.hasSegments(object.segments())) return;
    file_.forEachFunction(kRegistration, [&](std::string_view name, const Elf64_Sym& symbol) {
      if (name == kRegistration) registration_ = object.at(symbol.st_value);
      if (name == "cudaGetExportTable") isNvidias_ = true;  // Not a mock, or a tool's wrapper.
      // Only CUDA 12 has this name.
      if (name == "cudaGetDeviceProperties_v2") isCuda12_ = true;
      if (name == "__cudaGetKernel") isAfterCuda11_ = true;
    });
  }

  Redirection state() const {
    if (!registration_ || !isNvidias_) return Redirection::NoSymbols;
    if (!isCuda12_ && !isAfterCuda11_) return Redirection::OtherVersion;
    const Jump jump = jumpTo(findEntryPoint(kRegistration));
    return std::memcmp(registration_, jump.data(), jump.size()) == 0 ? Redirection::Done
                                                                     : Redirection::Missed;
  }

  void redirect() const {
    Patcher patcher(object_);
    file_.forEachFunction(kRegistration, [&](std::string_view name, const Elf64_Sym& symbol) {
      if (!name.starts_with("cuda") && !name.starts_with("__cuda")) return;
      const void* entryPoint = isCuda12_ ? findEntryPoint(name, "cuda12_") : nullptr;
      if (!entryPoint) entryPoint = findEntryPoint(name);
      if (entryPoint) patcher.write(symbol, jumpTo(entryPoint));
    });
  }

 private:
  const LoadedObject& object_;
  ElfFile file_;
  const char* registration_ = nullptr;
  bool isNvidias_ = false, isCuda12_ = false, isAfterCuda11_ = false;
};

void redirect(const LoadedObject& object) {
  // NVIDIA's runtime has to open the driver. Few other files need be read.
  if (!object.mentions("dlopen")) return;
  if (object.soname() == OCELOT_LIBRARY || object.contains(&kRegistration)) return;  // Ours.
  const int error = errno;
  const Runtime runtime(object);
  if (runtime.state() == Redirection::Missed) runtime.redirect();
  errno = error;
}

// A constructor too, for executables built with -pg: those have their own __gmon_start__.
[[gnu::constructor]] void redirectExecutable() {
  static std::atomic_flag done;
  if (!done.test_and_set()) redirect(LoadedObject::executable());
}

}  // namespace

Redirection redirectionOf(const LoadedObject& object) { return Runtime(object).state(); }

// Every object's _init calls this profiling hook, if it exists, before any of its constructors.
// So each is seen just in time, however it was loaded, and dlopen is left as it is.
extern "C" [[gnu::visibility("default")]] void __gmon_start__() {
  redirectExecutable();
  const std::optional<LoadedObject> object = LoadedObject::containing(__builtin_return_address(0));
  // Searching the C++ library's many names would add a millisecond to nearly every start.
  if (!object || object->soname() == "libstdc++.so.6") return;
  wrapCompilers(*object);
  displaceStaticLibraries(*object);
  if (object->isExecutable() || displaceLibrary(*object)) return;
  closeLibrary(*object);
  noticeDriver(*object);
  redirect(*object);
}

}  // namespace ocelot::preload
