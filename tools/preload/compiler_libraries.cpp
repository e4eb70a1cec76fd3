#include "tools/preload/compiler_libraries.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "tools/preload/line_info.h"

namespace ocelot::preload {
namespace {

// The two functions that take options have this shape.
using Compile = int (*)(void* handle, int count, const char* const* options);

struct Compiler {
  const char* soname;    // Up to the version.
  const char* function;  // nvJitLink also has it under a longer name for each of its versions.
  const char* debug;
};

constexpr Compiler kCompilers[] = {{"libnvrtc.", "nvrtcCompileProgram", "-G"},
                                   {"libnvJitLink.", "nvJitLinkCreate", "-g"}};

// One for each function that is wrapped. They change only under the loader's lock.
struct Slot {
  std::atomic<Compile> original;
  std::atomic<const Compiler*> compiler;
};

constexpr std::size_t kSlotCount = 64;
Slot slots[kSlotCount];

[[gnu::noinline]] int compile(const Slot& slot, void* handle, int count,
                              const char* const* options) {
  const Compile original = slot.original;
  if (count < 0 || (count > 0 && !options)) return original(handle, count, options);
  const OwnedWords extended = withLineInfo(Words(options, count), 0, slot.compiler.load()->debug);
  return extended ? original(handle, count + 1, extended.get()) : original(handle, count, options);
}

constexpr auto kWrappers = []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array<Compile, kSlotCount>{[](void* handle, int count, const char* const* options) {
    return compile(slots[kIndex], handle, count, options);
  }...};
}(std::make_index_sequence<kSlotCount>());

std::uintptr_t wrapperOf(const Slot& slot) {
  return reinterpret_cast<std::uintptr_t>(kWrappers[&slot - slots]);
}

Slot* findSlot(std::uintptr_t function) {
  Slot* const found = std::ranges::find_if(slots, [&](const Slot& slot) {
    return reinterpret_cast<std::uintptr_t>(slot.original.load()) == function;
  });
  return found != std::end(slots) ? found : nullptr;
}

// Those of libraries that were closed. A new library may lie where one of them did.
void freeSlots(const LoadedObject& arriving) {
  for (Slot& slot : slots) {
    const auto* const original = reinterpret_cast<const void*>(slot.original.load());
    if (original && (arriving.contains(original) || !LoadedObject::containing(original))) {
      slot.original = nullptr;
    }
  }
}

void wrapDefinitions(const LoadedObject& library, const Compiler& compiler) {
  freeSlots(library);
  for (const Elf64_Sym& symbol : library.dynamicSymbols()) {
    if (symbol.st_shndx == SHN_UNDEF) continue;
    if (library.nameOf(symbol).find(compiler.function) == std::string_view::npos) continue;
    Slot* const slot = findSlot(0);
    if (!slot) return;
    slot->compiler = &compiler;
    slot->original = reinterpret_cast<Compile>(library.at(symbol.st_value));
    library.overwrite(symbol.st_value,
                      wrapperOf(*slot) - reinterpret_cast<std::uintptr_t>(library.at(0)));
  }
}

// An object that was loaded together with the library may be bound to it already.
void wrapUses(const LoadedObject& object) {
  for (const std::span<const Elf64_Rela> table : object.relocations()) {
    for (const Elf64_Rela& relocation : table) {
      const auto type = ELF64_R_TYPE(relocation.r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64) continue;
      if (relocation.r_offset % alignof(std::uintptr_t) != 0) continue;
      const auto& bound = *reinterpret_cast<const std::uintptr_t*>(object.at(relocation.r_offset));
      if (const Slot* slot = bound ? findSlot(bound) : nullptr) {
        object.overwrite(bound, wrapperOf(*slot));
      }
    }
  }
}

}  // namespace

void wrapCompilers(const LoadedObject& object) {
  std::array<std::string_view, std::size(kCompilers)> functions;
  std::ranges::transform(kCompilers, functions.begin(), &Compiler::function);
  for (const Compiler& compiler : kCompilers) {
    if (object.soname().starts_with(compiler.soname)) wrapDefinitions(object, compiler);
  }
  if (object.imports(functions)) wrapUses(object);
}

}  // namespace ocelot::preload
