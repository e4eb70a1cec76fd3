// Declarations of variables, registers and parameters.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx/function.h"
#include "ptx/syntax/scanner.h"

namespace ocelot::ptx::syntax {

struct Declaration {
  Variable variable;
  std::string_view name;               // In the text.
  std::optional<std::uint32_t> count;  // The N of `name<N>`.
};

Linkage parseLinkage(Scanner& scanner);
// From the state space up to the semicolon, which is left. Empty if no state space is next.
std::vector<Declaration> parseDeclarations(Scanner& scanner, Linkage linkage);
// One variable, or one for each name of a range.
std::vector<Variable> expand(Scanner& scanner, Declaration declaration);
// A list in parentheses; empty if none is next.
std::vector<Variable> parseParameters(Scanner& scanner);
// What follows `.attribute`, as text. `.managed` is not in the text but sets `managed`.
std::string parseAttributes(Scanner& scanner, bool& managed);

}  // namespace ocelot::ptx::syntax
