#pragma once

#include <elf.h>

#include <cstddef>
#include <span>
#include <string_view>

#include "support/byte_search.h"

namespace ocelot::preload {

inline bool definesFunction(const Elf64_Sym& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
}

// A 64-bit ELF file, mapped for reading. One that is missing or damaged has no contents.
class ElfFile {
 public:
  explicit ElfFile(const char* path);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  std::span<const Elf64_Phdr> segments() const;
  // A file may have been replaced since the loader read it.
  bool hasSegments(std::span<const Elf64_Phdr> loaded) const;
  bool hasSection(std::string_view name) const;

  // Calls visit(name, symbol) for each function that the file defines, exported or not. It skips,
  // quickly, a symbol table in which no name contains `hint`.
  template <class Visit>
  void forEachFunction(std::string_view hint, Visit visit) const {
    for (const Elf64_Shdr& table : sections()) {
      if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) continue;
      const std::span<const char> names = strings(table.sh_link);
      if (!hasText(names, hint)) continue;
      for (const auto& symbol :
           array<Elf64_Sym>(table.sh_offset, table.sh_size / sizeof(Elf64_Sym))) {
        if (definesFunction(symbol) && symbol.st_name < names.size()) {
          visit(std::string_view(&names[symbol.st_name]), symbol);
        }
      }
    }
  }

 private:
  // Empty unless all of it is inside the file.
  template <class T>
  std::span<const T> array(std::size_t offset, std::size_t count) const {
    if (offset > size_ || count > (size_ - offset) / sizeof(T) || offset % alignof(T)) return {};
    return {reinterpret_cast<const T*>(bytes_ + offset), count};
  }

  const Elf64_Ehdr* header() const;
  std::span<const Elf64_Shdr> sections() const;
  // A string table, which is empty or ends in NUL.
  std::span<const char> strings(std::size_t section) const;

  char* bytes_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace ocelot::preload
