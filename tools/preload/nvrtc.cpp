// A cubin keeps its PTX only if it has line information, so NVRTC is asked for that.
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string_view>

#include "tools/preload/guard.h"

namespace ocelot::preload {
namespace {

using Options = std::span<const char* const>;

bool makesCubinWithoutPtx(Options options) {
  bool cubin = false, keepsPtx = false;
  for (const char* text : options) {
    if (text == nullptr) return false;
    const std::string_view option = text;
    // The architecture may also be a word of its own.
    for (const char* start : {"sm_", "-arch=sm_", "--gpu-architecture=sm_"})
      cubin = cubin || option.starts_with(start);
    for (const char* name : {"-G", "--device-debug", "-lineinfo", "--generate-line-info"})
      keepsPtx = keepsPtx || option == name;
  }
  return cubin && !keepsPtx;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int nvrtcCompileProgram(void* program, int count,
                                                                  const char* const* options) {
  // By name, because the caller may have loaded it out of the reach of RTLD_NEXT.
  void* library = dlopen("libnvrtc.so.13", RTLD_LAZY);
  void* symbol = library ? dlsym(library, "nvrtcCompileProgram") : nullptr;
  if (!symbol) stop("cannot load NVRTC: %s", dlerror());
  const auto compile = reinterpret_cast<decltype(&nvrtcCompileProgram)>(symbol);

  if (count <= 0 || !options || !makesCubinWithoutPtx(Options(options, count)))
    return compile(program, count, options);
  auto* extended = static_cast<const char**>(std::calloc(count + 1U, sizeof *options));
  constexpr int kOutOfMemory = 1;
  if (!extended) return kOutOfMemory;
  *std::copy_n(options, count, extended) = "-lineinfo";
  const int result = compile(program, count + 1, extended);
  std::free(static_cast<void*>(extended));
  return result;
}

}  // namespace ocelot::preload
