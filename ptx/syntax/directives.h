// The directives that declare nothing. Each function starts behind the directive's own word.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ptx/module.h"
#include "ptx/syntax/scanner.h"

namespace ocelot::ptx::syntax {

struct Place {
  std::uint32_t file = 0, line = 0, column = 0;

  bool operator==(const Place&) const = default;
};

struct Loc {
  Place place;
  std::optional<Place> inlinedAt;
  std::string_view functionLabel;
  std::uint64_t functionOffset = 0;
};

void parseVersion(Scanner& scanner, Header& header);
void parseTarget(Scanner& scanner, Header& header);
SourceFile parseFile(Scanner& scanner);
Loc parseLoc(Scanner& scanner);
// Stops before the semicolon.
void skipPragma(Scanner& scanner);

}  // namespace ocelot::ptx::syntax
