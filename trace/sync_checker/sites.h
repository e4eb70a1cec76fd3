// Says in words where threads are.
#pragma once

#include <string>
#include <string_view>

#include "ocelot/trace/finding.h"
#include "ocelot/trace/sync_fault_events.h"

namespace ocelot::trace {

inline constexpr const char* kBarrierDivergence = "barrier-divergence";
inline constexpr const char* kInvalidBarrier = "invalid-barrier";
inline constexpr const char* kInvalidMask = "invalid-mask";
inline constexpr const char* kDeadlock = "deadlock";

// Equal for the copies that a compiler makes of one statement, if there is line information.
std::string identityOf(const ThreadSite& site);
// "main.cu:12", or the instruction if its line is not known.
std::string placeOf(const ThreadSite& site);
// "thread (0,0,0) of block (1,0,0)", of its first lane.
std::string firstThreadOf(const ThreadSite& site, const LaunchInfo& launch);
std::string kernelNameOf(const LaunchInfo& launch);

void addSite(Finding& finding, const ThreadSite& site, std::string_view role);
// Sets the kernel, makes the key of the locations, and suggests -lineinfo if they have no lines.
void complete(Finding& finding, const LaunchInfo& launch);

}  // namespace ocelot::trace
