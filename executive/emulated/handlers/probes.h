#pragma once

#include "executive/emulated/lowering/step.h"
#include "ocelot/trace/probes.h"

namespace ocelot::emulated {

// Makes the step call the probe. Its sources must be the probe's registers, of these widths. Unlike
// an effect, it takes scalars as they are, so nothing is computed for a probe that is skipped.
void makeProbeStep(Step& step, OpExtra& extra, Probe probe, std::vector<Width> widths);

}  // namespace ocelot::emulated
