// `ocelot replay` runs launches in this library, which has every device and generator.
#include "runtime/replay/replay.h"

#include "runtime/call.h"

// Not for applications: its types change from one build to the next.
OCELOT_API void ocelotInternalReplay(const ocelot::checkpoint::CheckpointFile& file,
                                     const ocelot::checkpoint::ReplayOptions& options,
                                     ocelot::checkpoint::Verdict& verdict) {
  ocelot::runtime::replay(file, options, verdict);
}
