// The log of failed calls, which the application can read or listen to. Thread-safe.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "runtime/api.h"

namespace ocelot::runtime {

// Calls the listeners, so no lock may be held.
void logError(std::string_view message);

CUlogsCallbackHandle addLogListener(CUlogsCallback callback, void* argument);
void removeLogListener(CUlogsCallbackHandle handle);

// The number that the next entry will have.
CUlogIterator endOfLog();
// The newest entries from `next` on that fit in `mostBytes`, a line each; moves `next` past them.
// Fails if there are some and none fits.
std::string readLog(CUlogIterator& next, std::size_t mostBytes);

}  // namespace ocelot::runtime
