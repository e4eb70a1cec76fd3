#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ptx/syntax/name_map.h"
#include "ptx/syntax/scanner.h"

namespace ocelot::ptx::syntax {

// The .debug_str section, which has the names of inlined functions.
class DebugStrings {
 public:
  // Starts at the section's opening brace. Throws ParseError.
  void append(Scanner& scanner);
  // Empty if there is no such string.
  std::string_view at(std::string_view label, std::uint64_t offset) const;

 private:
  std::string bytes_;
  NameMap<std::size_t> labels_{{".debug_str", 0}};
};

}  // namespace ocelot::ptx::syntax
