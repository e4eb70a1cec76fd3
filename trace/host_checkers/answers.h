// What the statuses of some calls mean.
#pragma once

#include <string_view>

namespace ocelot::trace {

// Whether this is how the call says no to a question, rather than a mistake of the program.
bool isAnswer(std::string_view call, std::string_view statusName);

// The usual cause of the failure; empty if there is none.
std::string_view hintFor(std::string_view call, std::string_view statusName);

}  // namespace ocelot::trace
