#include "tools/preload/missing_libraries.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>

#include "tools/preload/elf_file.h"
#include "tools/preload/jumps.h"
#include "tools/preload/messages.h"

namespace ocelot::preload {
namespace {

struct Library {
  const char* name;
  std::string_view prefix;  // Of its functions, and after "lib" of its files.
  int notSupported;
  const char* why = "Ocelot has no replacement for it";
};

constexpr Library kLibraries[] = {
    {"cuBLAS", "cublas", 15, "Ocelot replaces it only for CUDA 12 and 13, if built with OpenBLAS"},
    {"cuDNN", "cudnn", 3000},
    {"cuFFT", "cufft", 16, "Ocelot replaces it only for CUDA 12 and 13, if built with PocketFFT"},
    {"cuRAND", "curand", 203, "Ocelot replaces it only for CUDA 12 and 13, if built with curand.h"},
    {"cuSOLVER", "cusolver", 9},
    {"cuSPARSE", "cusparse", 10},
    {"cuTENSOR", "cutensor", 15},
    {"NPP", "npp", -3},
    {"nvJPEG", "nvjpeg", 9}};

const Library* findLibrary(const LoadedObject& object) {
  std::string_view name = object.soname();
  if (!name.starts_with("lib")) return nullptr;
  name.remove_prefix(3);
  const auto* const found = std::ranges::find_if(
      kLibraries, [&](const Library& library) { return name.starts_with(library.prefix); });
  return found != std::end(kLibraries) && !object.mentions("libocelot") ? found : nullptr;
}

// NVIDIA gives the symbols the soname as their version. A user's wrapper or mock does not.
bool isNvidias(const LoadedObject& object) {
  return std::ranges::any_of(object.dynamicSymbols(), [&](const Elf64_Sym& symbol) {
    return symbol.st_shndx == SHN_ABS && object.nameOf(symbol) == object.soname();
  });
}

// Frameworks call these as they are imported, and most of them return no status.
bool needsNoDevice(std::string_view function) {
  constexpr std::string_view kParts[] = {"Version",  "_version",  "GetProperty", "GetLast",
                                         "GetError", "GetStatus", "GetGpuName",  "Snprintf"};
  return std::ranges::any_of(kParts, [&](auto part) { return function.find(part) != part.npos; });
}

}  // namespace

extern "C" {
[[gnu::visibility("hidden")]] void ocelotEnterClosedFunction();

// `place` lies in the function that the program has called.
[[gnu::used]] int ocelotRefuseClosedFunction(const char* place) {
  static std::atomic_flag told[std::size(kLibraries)];
  const LoadedObject object = *LoadedObject::containing(place);
  const Library& library = *findLibrary(object);
  if (!told[&library - kLibraries].test_and_set()) {
    Dl_info function{};
    dladdr(place - sizeof(Jump), &function);
    print("error", "%s: %s (%s) runs only on a real GPU, and %s. Its calls will fail.",
          function.dli_sname, library.name, object.soname().data(), library.why);
  }
  return library.notSupported;
}
}

// A closed function calls this, and so tells where it is. It returns to that function's caller.
asm(R"(
  .pushsection .text
  .globl ocelotEnterClosedFunction
  .hidden ocelotEnterClosedFunction
ocelotEnterClosedFunction:
  popq %rdi
  jmp ocelotRefuseClosedFunction
  .popsection
)");

bool isBinaryLibrary(const LoadedObject& object) {
  return findLibrary(object) || object.soname().starts_with("libnccl");
}

void closeLibrary(const LoadedObject& object) {
  const Library* const library = findLibrary(object);
  if (!library || !isNvidias(object)) return;
  const Jump refusal = callOf(reinterpret_cast<void*>(ocelotEnterClosedFunction));
  Patcher patcher(object);
  for (const Elf64_Sym& symbol : object.dynamicSymbols()) {
    if (!definesFunction(symbol)) continue;
    const std::string_view name = object.nameOf(symbol);
    if (name.starts_with(library->prefix) && !needsNoDevice(name)) patcher.write(symbol, refusal);
  }
}

}  // namespace ocelot::preload
