// As support/diagnostics.h prints, which needs the C++ library.
#pragma once

namespace ocelot::preload {

// The label is "error" or "warning".
[[gnu::format(printf, 2, 3)]] void print(const char* label, const char* format, ...);

// Prints an error and ends the process.
[[noreturn, gnu::format(printf, 1, 2)]] void stop(const char* format, ...);

}  // namespace ocelot::preload
