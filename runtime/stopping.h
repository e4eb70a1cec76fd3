// The ways in which a kernel that does not finish ends its process. On a GPU the program would
// hang, and it may be waiting for the kernel in a loop of its own.
#pragma once

namespace ocelot::runtime {

// From now on, Ctrl-C and the configured time limit end a launch with a finding.
void stopEndlessLaunches();

[[noreturn]] void endInDeadlock();

}  // namespace ocelot::runtime
