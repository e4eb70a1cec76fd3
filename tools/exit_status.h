// The tools' own exit statuses. The last three are the shell's.
#pragma once

namespace ocelot::tools {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;
constexpr int kSignalled = 128;  // Plus the signal's number.

}  // namespace ocelot::tools
