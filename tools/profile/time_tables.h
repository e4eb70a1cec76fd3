// The tables of times.
#pragma once

#include "tools/profile/account.h"
#include "tools/profile/table.h"

namespace ocelot::profiler {

// The wall time by Part.
Table partsTable(const Recording& recording, const Account& account);
// The account, and then kernels, copies, API calls, host functions and NVTX ranges.
std::vector<Table> summaryTables(const Recording& recording, const Account& account);
Table gpuTraceTable(const Recording& recording);

// "4x2x1"
std::string shapeText(const std::array<std::uint32_t, 3>& shape);

}  // namespace ocelot::profiler
