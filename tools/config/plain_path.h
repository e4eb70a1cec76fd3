#pragma once

#include <string>

namespace ocelot::tools {

// A name for the folder that survives `$(OcelotConfig -l)`, which the shell splits at spaces and
// nvcc at commas, whatever the quoting. If the folder's own would not, this is a link in the user's
// cache. Throws Error if there can be none.
std::string plainPath(const std::string& folder);

}  // namespace ocelot::tools
