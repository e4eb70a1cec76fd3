// Constant expressions, folded as they are read by the typing rules of the PTX manual.
#pragma once

#include <cstdint>
#include <string_view>

#include "ptx/syntax/scanner.h"

namespace ocelot::ptx::syntax {

inline constexpr std::string_view kWarpSizeName = "WARP_SZ";

// `what` says what was expected, should no expression start here.
Constant parseConstant(Scanner& scanner, std::string_view what);
std::uint64_t parseInteger(Scanner& scanner, std::string_view what);
// Any `+ 4` or `- 4` behind a name; 0 if there is none.
inline std::uint64_t parseOffset(Scanner& scanner) {
  return scanner.accept('+') || scanner.peek() == '-' ? parseInteger(scanner, "an offset") : 0;
}

double toDouble(Constant value);

}  // namespace ocelot::ptx::syntax
