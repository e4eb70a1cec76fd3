#pragma once

#include "ocelot/trace/finding.h"
#include "support/configuration.h"

namespace ocelot {

// The one sink of this process; the first call's configuration holds. It drops findings about
// kernels that are not checked, and only counts suppressed ones. It prints each other new finding
// and saves it at once: for the launcher if there is one, and in the configured report file.
// Without a launcher it also prints the summary and sets the exit status when the process exits.
// The child of a fork starts with no findings.
FindingSink& processFindings(const Configuration& configuration);

// Prints the previews that are waiting to be.
void showPendingFindings();

// How often it has been given a finding that was neither dropped nor suppressed, or a preview.
std::uint64_t findingsReported();

}  // namespace ocelot
