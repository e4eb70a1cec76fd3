#include "executive/emulated/decode/liveness.h"

namespace ocelot::emulated {

Liveness::Liveness(const FlowGraph& graph) : numbers_(graph.values.size(), kUnnumbered) {
  const auto blockCount = static_cast<BlockIndex>(graph.blocks.size());
  std::vector<std::vector<std::uint32_t>> readFirst(blockCount);
  BlockList lastWriter(graph.values.size(), kNoBlock);
  for (BlockIndex block = 0; block < blockCount; ++block) {
    for (const Step& step : graph.blocks[block].steps) {
      for (const Value value : step.sources) {
        if (graph[value].isConstant || graph[value].hoisted || lastWriter[indexOf(value)] == block)
          continue;
        if (!crossesBlocks(value)) {
          numbers_[indexOf(value)] = static_cast<std::uint32_t>(crossing_.size());
          crossing_.push_back(value);
        }
        readFirst[block].push_back(numbers_[indexOf(value)]);
      }
      for (const Value value : step.results) lastWriter[indexOf(value)] = block;
    }
  }

  liveIn_.assign(blockCount, Set(crossing_.size()));
  Set live(crossing_.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (BlockIndex block = blockCount; block-- > 0;) {
      live.reset();
      for (const BlockIndex successor : graph.blocks[block].successors())
        live |= liveIn_[successor];
      for (const Step& step : graph.blocks[block].steps) {
        for (const Value value : step.results) {
          if (crossesBlocks(value)) live.reset(numbers_[indexOf(value)]);
        }
      }
      for (const std::uint32_t number : readFirst[block]) live.set(number);
      if (live == liveIn_[block]) continue;
      live.swap(liveIn_[block]);
      changed = true;
    }
  }
}

}  // namespace ocelot::emulated
