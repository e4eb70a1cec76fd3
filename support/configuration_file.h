#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/options.h"

namespace ocelot {

// Applies the text of a configure.ocelot, and returns a warning for whatever in it does nothing.
// A syntax error throws Error and leaves the request as it was. `name` is for the messages.
std::vector<std::string> applyConfigurationText(std::string_view text, std::string_view name,
                                                Request& request);

}  // namespace ocelot
