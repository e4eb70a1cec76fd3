// Findings as people read them.
#pragma once

#include <string>

#include "ocelot/trace/finding.h"
#include "support/finding_list.h"

namespace ocelot {

// Several lines, with the text of the source lines if their files can be read.
std::string renderFinding(const Finding& finding);
// How many there are, and a line for each.
std::string renderSummary(const FindingList& list);

}  // namespace ocelot
