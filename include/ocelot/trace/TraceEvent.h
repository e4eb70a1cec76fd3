// Part of the original GPU Ocelot's interface. See docs/plugins.md.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <vector>

#include "ocelot/ir/Dim3.h"
#include "ocelot/ir/PTXInstruction.h"

namespace trace {

// There is no divergence stack here, so these stay 0.
struct ReconvergenceTraceEvent {
  ir::PTXU32 stackVisitNodes = 0, stackVisitEnd = 0, stackVisitMiddle = 0;
  ir::PTXU32 stackInsert = 0, stackMerge = 0;
  bool conservativeBranch = false;
};

// Some threads of one warp at one instruction. Bit i of a mask is thread i of the block.
struct TraceEvent {
  using BitMask = boost::dynamic_bitset<>;
  using U64Vector = std::vector<ir::PTXU64>;

  ir::Dim3 blockId, gridDim, blockDim;
  ir::PTXU64 PC = 0;
  const ir::PTXInstruction* instruction = nullptr;
  BitMask active, taken, fallthrough;
  U64Vector memory_addresses;  // One for each set bit of `active`.
  ir::PTXU32 memory_size = 0;
  ir::PTXU32 contextStackSize = 1;  // 1 in the kernel, and one more for each call.
  ReconvergenceTraceEvent reconvergence;
};

}  // namespace trace
