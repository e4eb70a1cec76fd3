// Asking for commands on the standard streams.
#pragma once

#include <optional>
#include <string>

namespace ocelot::debugger {

// Lines that are collected for a breakpoint's `commands` have a prompt of their own.
inline const char* promptFor(bool collects) { return collects ? ">" : "(ocelot-dbg) "; }

// Prints the prompt and reads a line, taking no more of the input from the program. Nothing at the
// end of the input.
std::optional<std::string> askForLine(const char* prompt);

}  // namespace ocelot::debugger
