#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ocelot::debugger {

struct Token {
  enum class Kind : std::uint8_t {
    Name,    // With its namespaces.
    Dollar,  // A register, a convenience variable or an earlier value, without the $.
    Number,
    Character,
    Operator,
    End,
  };
  Kind kind;
  std::string text;
};

// The last is End. Throws Error, also for brackets that do not pair up.
std::vector<Token> tokenize(std::string_view text);

}  // namespace ocelot::debugger
