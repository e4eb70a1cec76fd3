#include "executive/llvm/codegen/lasting_statics.h"

#include <cxxabi.h>
#include <link.h>
#include <llvm-c/Core.h>

#include "support/loaded_object.h"

namespace ocelot::jit {
namespace {

thread_local bool dropsDestructors = false;

int registerDestructor(void (*destructor)(void*), void* object, void* library) {
  return dropsDestructors ? 0 : abi::__cxa_atexit(destructor, object, library);
}

// Of the library that holds the address.
void divertRegistrations(const void* address) {
  const std::optional<LoadedObject> library = LoadedObject::containing(address);
  if (!library) return;
  const std::span<const Elf64_Sym> symbols = library->dynamicSymbols();
  for (const std::span<const Elf64_Rela> table : library->relocations()) {
    for (const Elf64_Rela& relocation : table) {
      const auto type = ELF64_R_TYPE(relocation.r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
      const Elf64_Sym& symbol = symbols.data()[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx != SHN_UNDEF || library->nameOf(symbol) != "__cxa_atexit") continue;
      library->overwrite(*reinterpret_cast<const std::uint64_t*>(library->at(relocation.r_offset)),
                         reinterpret_cast<std::uint64_t>(&registerDestructor));
    }
  }
}

// Linking with `-z initfirst` puts this ahead of the constructors of the libraries that this one
// brings in, which follow it in the loader's list. LLVM may have been there before.
[[gnu::constructor]] void beforeLlvmStarts() {
  dropsDestructors = true;  // Until the first LastingStatics has gone.
  divertRegistrations(reinterpret_cast<const void*>(&LLVMContextCreate));
  Dl_info ignored{};
  link_map* self = nullptr;
  if (dladdr1(_DYNAMIC, &ignored, reinterpret_cast<void**>(&self), RTLD_DL_LINKMAP) == 0) return;
  for (const link_map* next = self->l_next; next != nullptr; next = next->l_next)
    divertRegistrations(next->l_ld);
}

}  // namespace

LastingStatics::LastingStatics() { dropsDestructors = true; }

LastingStatics::~LastingStatics() { dropsDestructors = false; }

}  // namespace ocelot::jit
