#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/run/run_arguments.h"

namespace ocelot::debugger {

// Those that `ocelot debug` has besides the flags of `ocelot run`.
std::span<const Flag> debugFlags();
// The command's words, with gdb's other spellings of those flags replaced. `-x FILE` becomes an
// -ex, and so keeps its place among them.
std::vector<std::string> withPlainFlags(std::span<const std::string> words);

// `ocelot debug`: gives the exit status. Throws Error.
int debug(tools::RunArguments arguments);

}  // namespace ocelot::debugger
