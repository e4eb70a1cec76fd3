#include "tools/preload/replaced_libraries.h"

#include <dlfcn.h>

#include <algorithm>

#include "tools/preload/elf_file.h"
#include "tools/preload/entry_points.h"
#include "tools/preload/jumps.h"
#include "tools/preload/messages.h"

namespace ocelot::preload {
namespace {

struct Replacement {
  std::string_view soname;
  const char* file;
};

// Those of CUDA 12 have the same functions.
constexpr Replacement kReplacements[] = {
    {"libcublas.so.12", "libocelot_cublas.so"},   {"libcublasLt.so.12", "libocelot_cublas.so"},
    {"libcufft.so.11", "libocelot_cufft.so"},     {"libcublas.so.13", "libocelot_cublas.so"},
    {"libcublasLt.so.13", "libocelot_cublas.so"}, {"libcufft.so.12", "libocelot_cufft.so"},
    {"libcufftw.so.11", "libocelot_cufftw.so"},   {"libcufftw.so.12", "libocelot_cufftw.so"},
    {"libcurand.so.10", "libocelot_curand.so"}};

[[noreturn]] void callUnknownFunction() {
  stop("the program calls a function that cuBLAS, cuFFT and cuRAND did not have in CUDA 13.0");
}

}  // namespace

bool displaceLibrary(const LoadedObject& object) {
  const auto* const found = std::ranges::find(kReplacements, object.soname(), &Replacement::soname);
  if (found == std::end(kReplacements) || object.mentions(found->file)) return false;
  void* const ours = openOwnLibrary(found->file);
  if (!ours) return false;

  Patcher patcher(object);
  for (const Elf64_Sym& symbol : object.dynamicSymbols()) {
    if (!definesFunction(symbol)) continue;
    const void* const target = dlsym(ours, object.nameOf(symbol).data());
    patcher.write(symbol, jumpTo(target ? target : reinterpret_cast<void*>(callUnknownFunction)));
  }
  object.dropConstructorsAndDestructors();
  return true;
}

}  // namespace ocelot::preload
