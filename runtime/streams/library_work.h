// Runs the work of libraries: see ocelot/library.h.
#pragma once

#include <optional>
#include <vector>

#include "ocelot/trace/work_events.h"
#include "runtime/streams/operation.h"

namespace ocelot::runtime {

// What one run has used. Empty if no generator is watching.
struct OperandLog {
  std::vector<Operand> used;
  std::optional<Operand> refused;
};

CUresult perform(const LibraryCall& call, OperandLog& log);

}  // namespace ocelot::runtime
