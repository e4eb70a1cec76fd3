// The outermost level of a module: everything but the bodies and the debug sections' contents.
#pragma once

#include <cstdint>
#include <forward_list>
#include <string_view>
#include <vector>

#include "ptx/module.h"
#include "ptx/syntax/name_map.h"
#include "ptx/syntax/scanner.h"

namespace ocelot::ptx::syntax {

struct BodyText {
  Bookmark start;  // At the opening brace.
  // A directive from a later version of PTX fails only the function that has it.
  const char* unknownDirective = nullptr;
};

// It points into the text.
struct Index {
  struct Symbol {
    bool isFunction = false;
    std::uint32_t index = 0;
  };

  Header header;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::vector<BodyText> bodies;  // One for each function.
  std::vector<Alias> aliases;
  std::vector<SourceFile> files;  // Sorted by number.
  std::vector<std::string_view> annotations;
  std::vector<Bookmark> debugStrings;  // At the opening brace of each .debug_str.
  NameMap<Symbol> symbols;
  std::forward_list<std::string> rangeNames;  // The keys that `name<N>` only implies.
};

// `text` is followed by a NUL, and `name` is for messages.
Index parseIndex(std::string_view text, std::string_view name);

}  // namespace ocelot::ptx::syntax
