#pragma once

#include <cstdint>
#include <vector>

#include "executive/emulated/lowering/step.h"

namespace ocelot::emulated {

using BlockIndex = std::uint32_t;
using BlockList = std::vector<BlockIndex>;
inline constexpr BlockIndex kNoBlock = ~BlockIndex{0};

struct BasicBlock {
  std::vector<Step> steps;     // No labels or jumps. Branches name blocks.
  BlockIndex next = kNoBlock;  // Where lanes go that no branch takes.
  bool inLoop = false;
  bool lanesMayWait = false;  // For others that take another way here.
  BlockList frontier;         // The later blocks at which other lanes may wait while this one runs.

  const Step* terminator() const {
    return !steps.empty() && steps.back().endsBlock() ? &steps.back() : nullptr;
  }
  BlockList successors() const;
};

// The reachable blocks, ordered so that each follows those that lead to it and every loop is in one
// piece. Running the lowest block first then reconverges lanes as early as possible.
// Block 0 is the prologue, which starts empty.
struct FlowGraph {
  explicit FlowGraph(LoweredFunction function);

  const ValueInfo& operator[](Value value) const { return values[indexOf(value)]; }
  Value add(Width width) {
    values.push_back({width});
    return static_cast<Value>(values.size() - 1);
  }

  std::vector<BasicBlock> blocks;
  std::vector<ValueInfo> values;
};

}  // namespace ocelot::emulated
