// Host binaries, cubins and static libraries.
#pragma once

#include <string_view>
#include <vector>

#include "ptx/container/bytes.h"

namespace ocelot::ptx::container {

inline constexpr std::string_view kElfMagic = "\177ELF";
inline constexpr std::string_view kArchiveMagic = "!<arch>\n";

struct Section {
  std::string_view name;
  Bytes contents;
};

bool isCubin(Bytes elf);
std::vector<Section> sectionsOf(Bytes elf);
std::vector<Bytes> membersOf(Bytes archive);

}  // namespace ocelot::ptx::container
