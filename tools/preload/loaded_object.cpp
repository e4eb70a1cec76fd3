#include "tools/preload/loaded_object.h"

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>

#include "tools/preload/elf_file.h"

namespace ocelot::preload {

LoadedObject LoadedObject::executable() {
  return *containing(reinterpret_cast<const void*>(getauxval(AT_ENTRY)));
}

std::optional<LoadedObject> LoadedObject::containing(const void* address) {
  struct Search {
    const void* address;
    LoadedObject object;
  } search{address, {}};
  const auto visit = [](dl_phdr_info* info, std::size_t, void* data) -> int {
    auto& [wanted, object] = *static_cast<Search*>(data);
    object.name_ = info->dlpi_name;
    object.base_ = info->dlpi_addr;
    object.segments_ = {info->dlpi_phdr, info->dlpi_phnum};
    return object.contains(wanted);
  };
  if (dl_iterate_phdr(visit, &search)) return search.object;
  return std::nullopt;
}

const char* LoadedObject::name() const {
  return isExecutable() ? reinterpret_cast<const char*>(getauxval(AT_EXECFN)) : name_;
}

const char* LoadedObject::path() const {
  // With no interpreter, the command was `ld.so PROGRAM` and /proc/self/exe is the loader.
  return isExecutable() && getauxval(AT_BASE) != 0 ? "/proc/self/exe" : name();
}

bool LoadedObject::mentions(std::string_view text) const {
  return ElfFile::contains(dynamicStrings(), text);
}

bool LoadedObject::hasSoname(std::string_view soname) const {
  const std::span<const char> strings = dynamicStrings();
  const std::optional<Elf64_Xword> offset = dynamicValue(DT_SONAME);
  return offset && *offset < strings.size() && soname == &strings[*offset];
}

bool LoadedObject::hasConstant(std::string_view text) const {
  return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R &&
           ElfFile::contains({at(segment.p_vaddr), segment.p_filesz}, text);
  });
}

bool LoadedObject::contains(const void* address) const {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - base_;
  return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  });
}

std::optional<Elf64_Xword> LoadedObject::dynamicValue(Elf64_Sxword tag) const {
  const auto segment = std::ranges::find(segments_, PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (segment == segments_.end()) return std::nullopt;
  const auto* entry = reinterpret_cast<const Elf64_Dyn*>(at(segment->p_vaddr));
  for (; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return std::nullopt;
}

std::span<const char> LoadedObject::dynamicStrings() const {
  const std::optional<Elf64_Xword> start = dynamicValue(DT_STRTAB), size = dynamicValue(DT_STRSZ);
  if (!start || !size) return {};
  // The loader relocates the entry unless the section is read-only.
  const auto* relocated = reinterpret_cast<const char*>(*start);
  return {contains(relocated) ? relocated : at(*start), *size};
}

}  // namespace ocelot::preload
