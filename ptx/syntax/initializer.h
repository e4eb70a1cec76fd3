#pragma once

#include <cstdint>
#include <span>

#include "ptx/function.h"
#include "ptx/syntax/scanner.h"

namespace ocelot::ptx::syntax {

// Reads what follows the `=` of a declaration. `dimensions` are the array's, outermost first; if
// that one is 0, the initial value decides the variable's size.
void parseInitializer(Scanner& scanner, std::span<const std::uint64_t> dimensions,
                      Variable& variable);

}  // namespace ocelot::ptx::syntax
