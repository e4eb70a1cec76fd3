// The values of keys and flags, as people type them. A bad one throws Error, which says what was
// expected.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/metric_settings.h"

namespace ocelot {

[[noreturn]] void expected(std::string_view what, std::string_view found);

bool parseBoolean(std::string_view value);
std::uint64_t parseNumber(std::string_view value, std::uint64_t least, std::uint64_t most);
// 10-19, 10-, -19 or 10.
IndexRange parseRange(std::string_view value);
// 4096, 512M, 1.5 GB or 2GiB. The units are powers of 1024.
std::uint64_t parseMemorySize(std::string_view value);
// 8.6, 86, sm_86 and compute_86 give 86; 8 gives 80.
unsigned parseCapability(std::string_view value);
// One or more of the choices, in lower case. Both lists have commas.
std::vector<std::string> parseNames(std::string_view value, std::string_view choices);

}  // namespace ocelot
