#pragma once

#include <string>
#include <vector>

#include "support/options.h"

namespace ocelot {

// Leaves out the devices that do not exist and the measurements that cannot be made, and adds a
// warning for each.
Configuration grant(Request request, std::vector<std::string>& warnings);

}  // namespace ocelot
