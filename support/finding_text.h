// Findings as people read them.
#pragma once

#include <string>

#include "ocelot/trace/finding.h"
#include "support/finding_list.h"

namespace ocelot {

// Several lines, with the text of the source lines if their files can be read.
std::string renderFinding(const Finding& finding);
// How many there are and how many were suppressed, and a line for each up to the limit, if that is
// not 0. Empty if there are neither.
std::string renderSummary(const FindingList& list, std::size_t limit = 0);

// Roles such as "inlined at" and "called from" continue the chain of the location before them.
bool continuesChain(const SourceLocation& location);

}  // namespace ocelot
