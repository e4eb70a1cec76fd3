#include "tools/preload/replaced_libraries.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>

#include "tools/preload/entry_points.h"
#include "tools/preload/guard.h"
#include "tools/preload/jumps.h"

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

  protectCode(object, PROT_READ | PROT_WRITE | PROT_EXEC);
  for (const Elf64_Sym& symbol : object.dynamicSymbols()) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    if (!hasRoomForJump(symbol)) continue;
    const void* const target = dlsym(ours, object.nameOf(symbol).data());
    std::ranges::copy(jumpTo(target ? target : reinterpret_cast<void*>(callUnknownFunction)),
                      object.at(symbol.st_value));
  }
  protectCode(object, PROT_READ | PROT_EXEC);
  object.dropConstructorsAndDestructors();
  return true;
}

}  // namespace ocelot::preload
