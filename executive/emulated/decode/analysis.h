#pragma once

#include <cstdint>
#include <vector>

#include "executive/emulated/decode/flow_graph.h"

namespace ocelot::emulated {

// What a compiler needs of a kernel: its steps, and the ops and slots that they became.
struct Analysis {
  struct BlockOps {
    std::uint32_t start = 0;
    std::vector<std::uint32_t> steps;
    std::uint32_t jump = 0;  // The op that goes to the block's `next`, if one is needed.
  };

  FlowGraph graph;
  std::vector<Slot> slots;        // For each value.
  std::vector<BlockOps> ops;      // For each block.
  BlockList entered;              // For each op, the block that lanes waiting there will enter.
  std::vector<bool> pollingLoop;  // For each op, whether it jumps back in a loop that polls.
};

}  // namespace ocelot::emulated
