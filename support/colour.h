// Colour in messages. This needs nothing but libc, so the preloaded libraries use it too.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace ocelot {

inline constexpr const char *kRed = "\033[1;31m", *kYellow = "\033[1;33m", *kPlain = "\033[0m";

// Whether the file is a terminal that understands escape sequences.
inline bool isSmartTerminal(int file) {
  const char* const terminal = std::getenv("TERM");
  return terminal != nullptr && terminal != std::string_view("dumb") && isatty(file) != 0;
}

inline bool wantsColour(int file) {
  const char* const refusal = std::getenv("NO_COLOR");
  return (refusal == nullptr || *refusal == '\0') && isSmartTerminal(file);
}

}  // namespace ocelot
