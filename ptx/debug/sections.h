// A module's debug sections, assembled from text to bytes.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "ptx/container/cursor.h"
#include "ptx/module.h"

namespace ocelot::ptx::debug {

using container::Cursor;

struct Section {
  std::string bytes;
  // By offset: the instruction labels and variables whose addresses stand there. The bytes hold
  // only what is added to them.
  std::map<std::uint64_t, std::string_view> symbols;

  Cursor from(std::uint64_t offset) const {
    return {container::Bytes(bytes), offset, "a part of a debug section"};
  }
  // Empty if there is none.
  std::string_view symbolAt(std::uint64_t offset) const {
    const auto found = symbols.find(offset);
    return found != symbols.end() ? found->second : std::string_view();
  }
};

struct Sections {
  Section info, abbreviations, strings, locations, ranges;
};

// Throws ParseError.
Sections assembleSections(const Module& module);

}  // namespace ocelot::ptx::debug
