#include "ptx/container/elf.h"

#include <elf.h>

#include <charconv>

#include "support/diagnostics.h"

namespace ocelot::ptx::container {
namespace {

// Only the start of a name ever matters, and a corrupt table may have no NUL.
constexpr std::size_t kLongestName = 256;

Elf64_Ehdr headerOf(Bytes elf) {
  const auto header = elf.read<Elf64_Ehdr>(0, "the ELF header");
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw Error("only 64-bit little-endian ELF files are supported");
  }
  return header;
}

// A cubin's own types of section, such as those for shared memory, may take no room in the file.
Bytes contentsOf(Bytes elf, const Elf64_Shdr& section) {
  const Elf64_Word type = section.sh_type;
  if (type != SHT_PROGBITS && type != SHT_STRTAB && type != SHT_REL && type != SHT_RELA) {
    return Bytes({});
  }
  return elf.slice(section.sh_offset, section.sh_size, "an ELF section");
}

}  // namespace

bool isCubin(Bytes elf) { return headerOf(elf).e_machine == EM_CUDA; }

std::vector<Section> sectionsOf(Bytes elf) {
  constexpr std::string_view kTable = "the ELF section table";
  const Elf64_Ehdr header = headerOf(elf);
  if (header.e_shoff == 0) return {};
  // The first entry has the numbers that are too large for the header.
  const auto first = elf.read<Elf64_Shdr>(header.e_shoff, kTable);
  const std::uint64_t count = header.e_shnum ? header.e_shnum : first.sh_size & 0xffffffff;
  const Bytes table = elf.slice(header.e_shoff, count * sizeof first, kTable);
  const auto entry = [&](std::uint64_t index) {
    return table.read<Elf64_Shdr>(index * sizeof first, "an ELF section's header");
  };
  const std::string_view names =
      contentsOf(elf, entry(header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx))
          .view();

  std::vector<Section> sections;
  for (std::uint64_t i = 1; i < count; ++i) {
    const Elf64_Shdr section = entry(i);
    if (section.sh_name >= names.size()) throw Error("corrupt: an ELF section has no name");
    const std::string_view name = names.substr(section.sh_name, kLongestName);
    sections.push_back({name.substr(0, name.find('\0')), contentsOf(elf, section)});
  }
  return sections;
}

std::vector<Bytes> membersOf(Bytes archive) {
  constexpr std::uint64_t kHeaderBytes = 60, kSizeField = 48;
  std::vector<Bytes> members;
  for (std::uint64_t at = kArchiveMagic.size(); at < archive.size();) {
    const std::string_view header = archive.slice(at, kHeaderBytes, "a member's header").view();
    std::uint64_t size = 0;
    if (std::from_chars(&header[kSizeField], &header.back(), size).ec != std::errc{}) {
      throw Error("corrupt: a member of the archive has no size");
    }
    members.push_back(archive.slice(at + kHeaderBytes, size, "a member of the archive"));
    at += kHeaderBytes + size + size % 2;
  }
  return members;
}

}  // namespace ocelot::ptx::container
