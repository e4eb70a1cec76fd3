#pragma once

#include <string>

#include "support/finding_list.h"

namespace ocelot {

// The findings as a SARIF 2.1.0 log. Files below the working directory are given relative to it,
// which is how code review tools find them in a repository.
std::string toSarif(const FindingList& list);

}  // namespace ocelot
