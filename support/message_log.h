#pragma once

#include <string>

namespace ocelot {

// From now on, the messages of support/diagnostics.h are added to this file, or with an empty path
// go to stderr. Call it before there are other threads that print.
void logMessagesTo(const std::string& path);

}  // namespace ocelot
