// Values and types as gdb prints them.
#pragma once

#include <string>

#include "trace/debugger/value.h"

namespace ocelot::debugger {

// What follows the slash in `print/x` or `x/4dw`.
struct Format {
  char letter = 0;  // One of xduotcfasiz; 0 for the natural one.
  unsigned bytes = 0;
  std::optional<std::uint64_t> count;
  std::uint64_t mostElements = 200;
  bool typesPointer = true;  // If it is all of the value.

  // Takes "/FORMAT" from the front of the text, if it is there. Throws Error.
  static Format take(std::string_view& text);
};

// Memory that cannot be read is described in its place.
std::string formatted(const Value& value, const Format& format = {});
// For a frame's arguments: structs and arrays are "...", and pointers have no type.
std::string brief(const Value& value);
// With typedefs resolved, and the members of a struct.
std::string definitionOf(Type type);

// At most `limit` characters from where the value starts, up to a NUL.
std::string readText(const Value& value, std::uint64_t limit);
std::string quoted(std::string_view text, char quote = '"');
// Reads the character after a backslash, and any digits that belong to it.
char takeEscape(std::string_view& text);
std::string unescaped(std::string_view text);

}  // namespace ocelot::debugger
