// Gives findings their locations, and keys that are made of those.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocelot/trace/finding.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/work_events.h"

namespace ocelot::trace {

// Where the program asked for the work, while it is being submitted. It may take the loader's lock.
HostStack stackOf(const WorkEvent& work, const GeneratorServices& services);

// The frames of one stack of the host: the first in `role`, the others as its callers.
std::vector<SourceLocation> inRole(std::vector<SourceLocation> frames, std::string_view role);
void addLocations(Finding& finding, std::span<const SourceLocation> locations);

// The same for all that happens to one subject through the same lines of the host.
std::string keyOfFrames(std::string_view subject, std::span<const SourceLocation> frames);
// The same for all threads, unrolled copies and depths of recursion at these lines of a kernel.
std::string keyOfLines(std::span<const SourceLocation> locations);

// One that has only the host's frames, and its key.
Finding findingInHost(std::string_view subject, std::vector<SourceLocation> frames,
                      std::string_view role = "call");
// Suggests -g if a frame of the host has no line.
void addHostLineHint(Finding& finding);

}  // namespace ocelot::trace
