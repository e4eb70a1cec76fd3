// Progress, for a person who waits at a terminal. Thread-safe.
#pragma once

#include <string_view>

namespace ocelot {

// Shows the text behind the cursor, at most a few times a second, until it is cleared. Does nothing
// unless stderr is a terminal that has this process in its foreground.
void showStatus(std::string_view text);
void clearStatus();

}  // namespace ocelot
