#include "tools/preload/static_libraries.h"

#include <dlfcn.h>

#include "tools/preload/elf_file.h"
#include "tools/preload/entry_points.h"
#include "tools/preload/jumps.h"

namespace ocelot::preload {
namespace {

// NVIDIA's static libraries all bring libculibos.a along. Wrappers and mocks of them do not.
constexpr std::string_view kMark = "culibos";

struct Library {
  std::string_view prefix;
  const char* file;
  bool wasSought = false;
  void* ours = nullptr;

  // Null for NVIDIA's private functions.
  const void* replacementOf(std::string_view name) {
    if (!name.starts_with(prefix)) return nullptr;
    if (!wasSought) ours = openOwnLibrary(file);
    wasSought = true;
    return ours ? dlsym(ours, name.data()) : nullptr;
  }
};

}  // namespace

void displaceStaticLibraries(const LoadedObject& object) {
  const ElfFile file(object.path());
  if (!file.hasSegments(object.segments())) return;
  Library libraries[] = {{"cublas", "libocelot_cublas.so"},
                         {"cufft", "libocelot_cufft.so"},
                         {"curand", "libocelot_curand.so"}};
  Patcher patcher(object);
  file.forEachFunction(kMark, [&](std::string_view name, const Elf64_Sym& symbol) {
    for (Library& library : libraries) {
      if (const void* const target = library.replacementOf(name))
        patcher.write(symbol, jumpTo(target));
    }
  });
}

}  // namespace ocelot::preload
