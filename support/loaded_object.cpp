#include "support/loaded_object.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "support/byte_search.h"

namespace ocelot {
namespace {

// The last symbol ends the chain of the bucket that starts last.
std::size_t countSymbols(const Elf64_Word* gnuHash) {
  const std::size_t firstHashed = gnuHash[1], filterWords = gnuHash[2];
  const std::span buckets(gnuHash + 4 + 2 * filterWords, gnuHash[0]);
  std::size_t last = buckets.empty() ? 0 : std::ranges::max(buckets);
  if (last < firstHashed) return firstHashed;
  const Elf64_Word* const chains = buckets.data() + buckets.size();
  while ((chains[last - firstHashed] & 1) == 0) ++last;
  return last + 1;
}

}  // namespace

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

bool LoadedObject::mentions(std::string_view text) const { return hasText(dynamicStrings(), text); }

// The relocations lead to them. The hash table does not always count the symbols that it lacks.
bool LoadedObject::imports(std::span<const std::string_view> texts) const {
  const auto* const symbols = reinterpret_cast<const Elf64_Sym*>(dynamicTable(DT_SYMTAB));
  const char* const names = dynamicTable(DT_STRTAB);
  Elf64_Xword previous = STN_UNDEF;  // Linkers put those of one symbol together.
  for (const std::span<const Elf64_Rela> table : relocations()) {
    for (const Elf64_Rela& relocation : table) {
      const Elf64_Xword index = ELF64_R_SYM(relocation.r_info);
      if (index == std::exchange(previous, index) || symbols[index].st_shndx != SHN_UNDEF) continue;
      const std::string_view name = names + symbols[index].st_name;
      const auto isInName = [&](std::string_view text) { return name.find(text) != name.npos; };
      if (std::ranges::any_of(texts, isInName)) return true;
    }
  }
  return false;
}

std::string_view LoadedObject::soname() const {
  const std::optional<Elf64_Xword> offset = dynamicValue(DT_SONAME);
  return offset ? dynamicString(*offset) : "";
}

bool LoadedObject::hasConstant(std::string_view text) const {
  return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R &&
           hasText({at(segment.p_vaddr), segment.p_filesz}, text);
  });
}

bool LoadedObject::contains(const void* address) const {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - base_;
  return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  });
}

const Elf64_Dyn* LoadedObject::dynamicEntry(Elf64_Sxword tag) const {
  const auto segment = std::ranges::find(segments_, PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (segment == segments_.end()) return nullptr;
  const auto* entry = reinterpret_cast<const Elf64_Dyn*>(at(segment->p_vaddr));
  for (; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry;
  }
  return nullptr;
}

std::optional<Elf64_Xword> LoadedObject::dynamicValue(Elf64_Sxword tag) const {
  const Elf64_Dyn* const entry = dynamicEntry(tag);
  return entry ? std::optional(entry->d_un.d_val) : std::nullopt;
}

void LoadedObject::dropConstructorsAndDestructors() const {
  for (const Elf64_Sxword size : {DT_INIT_ARRAYSZ, DT_FINI_ARRAYSZ}) {
    if (const Elf64_Dyn* const entry = dynamicEntry(size)) overwrite(entry->d_un.d_val, 0);
  }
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
  const auto* const hash = reinterpret_cast<const Elf64_Word*>(dynamicTable(DT_HASH));
  const auto* const gnuHash = reinterpret_cast<const Elf64_Word*>(dynamicTable(DT_GNU_HASH));
  const std::size_t count = hash ? hash[1] : gnuHash ? countSymbols(gnuHash) : 0;
  return {reinterpret_cast<const Elf64_Sym*>(dynamicTable(DT_SYMTAB)), count};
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

}  // namespace ocelot
