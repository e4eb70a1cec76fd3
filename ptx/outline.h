#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ocelot::ptx {

// A statement of a body that is not an instruction.
struct Statement {
  enum class Kind : std::uint8_t {
    Open,
    Close,
    Text,  // A `.reg`, `.pragma` or the like, as written. It points into the module's text.
    Variable,
    Label,
    Table,
    Position,
  };

  Kind kind;
  std::uint32_t instruction;  // The one that follows.
  std::uint32_t index;        // In the body's list of that kind.
  std::string_view text;
};

// What flattening a body loses, in the order of the text: enough to print it again.
using Outline = std::vector<Statement>;

}  // namespace ocelot::ptx
