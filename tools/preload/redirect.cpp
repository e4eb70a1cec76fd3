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

// NVIDIA's runtime and static libraries have to open the driver, so few files need be read. A
// program with a sanitizer may define dlopen itself, and then needs dlsym.
bool mayOpenDriver(const LoadedObject& object) {
  constexpr std::string_view kFunctions[] = {"dlopen", "dlsym"};
  const bool isOurs = object.soname() == OCELOT_LIBRARY || object.contains(&kRegistration);
  return !isOurs && object.imports(kFunctions);
}

void redirect(const LoadedObject& object) {
  const Runtime runtime(object);
  if (runtime.state() == Redirection::Missed) runtime.redirect();
}

// A constructor too, for executables built with -pg: those have their own __gmon_start__.
[[gnu::constructor]] void redirectExecutable() {
  static std::atomic_flag done;
  if (done.test_and_set()) return;
  const int error = errno;
  if (const LoadedObject object = LoadedObject::executable(); mayOpenDriver(object))
    redirect(object);
  errno = error;
}

void examine(const LoadedObject& object) {
  const bool mayHoldNvidiasCode = mayOpenDriver(object);
  wrapCompilers(object);
  if (mayHoldNvidiasCode) displaceStaticLibraries(object);
  if (object.isExecutable() || displaceLibrary(object)) return;
  closeLibrary(object);
  noticeDriver(object);
  if (mayHoldNvidiasCode) redirect(object);
}

}  // namespace

Redirection redirectionOf(const LoadedObject& object) { return Runtime(object).state(); }

// Every object's _init calls this profiling hook, if it exists, before any of its constructors.
// So each is seen just in time, however it was loaded, and dlopen is left as it is.
extern "C" [[gnu::visibility("default")]] void __gmon_start__() {
  redirectExecutable();
  const int error = errno;
  if (const auto object = LoadedObject::containing(__builtin_return_address(0))) examine(*object);
  errno = error;
}

}  // namespace ocelot::preload
