// Paths that differ from process to process, as the ranks of an MPI job need them.
#pragma once

#include <string>
#include <string_view>

namespace ocelot {

// Replaces %p by this process's id, %q{NAME} by that environment variable, and %% by %. Any other
// % stays. Throws Error if the variable is not set, since all ranks would then share one file.
std::string expandPath(std::string_view pattern);

// The pattern that expands to exactly this path.
std::string literalPattern(std::string_view path);

// The same pattern for processes that have another working directory.
std::string absolutePattern(const std::string& pattern);

}  // namespace ocelot
