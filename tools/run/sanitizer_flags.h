// The flags of NVIDIA's compute-sanitizer that are not Ocelot's own too.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/configuration.h"

namespace ocelot::tools {

bool isSanitizerFlag(std::string_view name);
// Whether compute-sanitizer has this flag, and it takes a value.
bool sanitizerFlagTakesValue(std::string_view name);

// Adds the settings that the flag stands for, and returns false if compute-sanitizer has no such
// flag. Throws Error if its meaning does not hold here, or its value is wrong.
bool applySanitizerFlag(std::string_view name, const std::optional<std::string>& value,
                        FlagValues& flags);

// Turns --tool into its checks. `standsIn` says that Ocelot was called in compute-sanitizer's
// place, where no --tool means memcheck.
void resolveTool(FlagValues& flags, bool standsIn);

// The last line of compute-sanitizer's output, which scripts look for, unless --quiet is given.
void printSanitizerSummary(const FlagValues& flags, std::size_t findings);

}  // namespace ocelot::tools
