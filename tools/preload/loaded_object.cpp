#include "tools/preload/loaded_object.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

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

std::string_view LoadedObject::soname() const {
  const std::optional<Elf64_Xword> offset = dynamicValue(DT_SONAME);
  return offset ? dynamicString(*offset) : "";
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

const char* LoadedObject::dynamicTable(Elf64_Sxword tag) const {
  const std::optional<Elf64_Xword> start = dynamicValue(tag);
  if (!start) return nullptr;
  // The loader relocates the entry unless the section is read-only.
  const auto* relocated = reinterpret_cast<const char*>(*start);
  return contains(relocated) ? relocated : at(*start);
}

std::span<const char> LoadedObject::dynamicStrings() const {
  const char* const start = dynamicTable(DT_STRTAB);
  return {start, start ? dynamicValue(DT_STRSZ).value_or(0) : 0};
}

std::string_view LoadedObject::dynamicString(Elf64_Xword offset) const {
  const std::span<const char> strings = dynamicStrings();
  return offset < strings.size() ? &strings[offset] : "";
}

std::span<const Elf64_Sym> LoadedObject::dynamicSymbols() const {
  // Only the older hash table, which NVIDIA's libraries have, says how many there are.
  const auto* const hash = reinterpret_cast<const Elf64_Word*>(dynamicTable(DT_HASH));
  return {reinterpret_cast<const Elf64_Sym*>(dynamicTable(DT_SYMTAB)), hash ? hash[1] : 0};
}

std::array<std::span<const Elf64_Rela>, 2> LoadedObject::relocations() const {
  const auto table = [&](Elf64_Sxword start, Elf64_Sxword size) {
    return std::span(reinterpret_cast<const Elf64_Rela*>(dynamicTable(start)),
                     dynamicValue(size).value_or(0) / sizeof(Elf64_Rela));
  };
  return {table(DT_RELA, DT_RELASZ), table(DT_JMPREL, DT_PLTRELSZ)};
}

int LoadedObject::protectionOf(const char* page) const {
  const char* const end = page + getauxval(AT_PAGESZ);
  int protection = PROT_READ;
  for (const Elf64_Phdr& segment : segments_) {
    const char *const first = at(segment.p_vaddr), *const last = first + segment.p_memsz;
    if (first >= end || last <= page) continue;
    if (segment.p_type == PT_GNU_RELRO && last >= end) return PROT_READ;
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_flags & PF_W) protection |= PROT_WRITE;
    if (segment.p_flags & PF_X) protection |= PROT_EXEC;
  }
  return protection;
}

void LoadedObject::overwrite(const std::uint64_t& word, std::uint64_t value) const {
  const auto address = reinterpret_cast<std::uintptr_t>(&word);
  auto* const page = reinterpret_cast<char*>(address - address % getauxval(AT_PAGESZ));
  const int protection = protectionOf(page);
  if (mprotect(page, 1, protection | PROT_WRITE) != 0) return;
  const_cast<std::uint64_t&>(word) = value;
  mprotect(page, 1, protection);
}

}  // namespace ocelot::preload
