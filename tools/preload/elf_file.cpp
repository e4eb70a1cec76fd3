#include "tools/preload/elf_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace ocelot::preload {

ElfFile::ElfFile(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return;
  struct stat status{};
  if (fstat(file, &status) == 0) {
    void* bytes = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes != MAP_FAILED) {
      bytes_ = static_cast<char*>(bytes);
      size_ = status.st_size;
    }
  }
  close(file);
}

ElfFile::~ElfFile() {
  if (bytes_) munmap(bytes_, size_);
}

std::span<const Elf64_Phdr> ElfFile::segments() const {
  const Elf64_Ehdr* file = header();
  return file ? array<Elf64_Phdr>(file->e_phoff, file->e_phnum) : std::span<const Elf64_Phdr>();
}

bool ElfFile::hasSegments(std::span<const Elf64_Phdr> loaded) const {
  return std::ranges::equal(std::as_bytes(segments()), std::as_bytes(loaded));
}

bool ElfFile::hasSection(std::string_view name) const {
  if (!header()) return false;
  const std::span<const char> names = strings(header()->e_shstrndx);
  for (const Elf64_Shdr& section : sections()) {
    if (section.sh_name < names.size() && name == &names[section.sh_name]) return true;
  }
  return false;
}

const Elf64_Ehdr* ElfFile::header() const {
  const std::span<const Elf64_Ehdr> start = array<Elf64_Ehdr>(0, 1);
  const bool valid = !start.empty() && std::memcmp(start[0].e_ident, ELFMAG, SELFMAG) == 0 &&
                     start[0].e_ident[EI_CLASS] == ELFCLASS64;
  return valid ? start.data() : nullptr;
}

std::span<const Elf64_Shdr> ElfFile::sections() const {
  const Elf64_Ehdr* file = header();
  return file ? array<Elf64_Shdr>(file->e_shoff, file->e_shnum) : std::span<const Elf64_Shdr>();
}

std::span<const char> ElfFile::strings(std::size_t section) const {
  const std::span<const Elf64_Shdr> all = sections();
  if (section >= all.size()) return {};
  const std::span<const char> table = array<char>(all[section].sh_offset, all[section].sh_size);
  return !table.empty() && table.back() == '\0' ? table : std::span<const char>();
}

}  // namespace ocelot::preload
