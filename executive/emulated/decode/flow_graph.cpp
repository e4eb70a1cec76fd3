#include "executive/emulated/decode/flow_graph.h"
#include "executive/random.h"

#include <algorithm>
#include <queue>
#include <tuple>

namespace ocelot::emulated {
namespace {

using Kind = Step::Kind;
using Blocks = std::vector<BasicBlock>;

template <class Map>
void retarget(BasicBlock& block, Map map) {
  if (block.next != kNoBlock) block.next = map(block.next);
  if (block.steps.empty()) return;
  Step& last = block.steps.back();
  if (last.kind == Kind::Branch) last.label = map(last.label);
  if (last.kind != Kind::IndexedBranch) return;
  for (std::int32_t& target : last.extra->targets) target = static_cast<std::int32_t>(map(target));
}

Blocks split(LoweredFunction& function) {
  Blocks blocks(2);
  // Until the end, `next` is a label too: those beyond the function's own stand for blocks.
  std::vector<BlockIndex> blockOfLabel(function.labelCount);
  const auto following = [&] {
    return static_cast<BlockIndex>(function.labelCount + blocks.size());
  };
  blocks[0].next = function.labelCount + 1;
  for (Step& step : function.steps) {
    const Kind kind = step.kind;
    if (kind == Kind::Label) {
      blocks.back().next = following();
      blockOfLabel[step.label] = static_cast<BlockIndex>(blocks.size());
    } else if (kind == Kind::Jump) {
      blocks.back().next = step.label;
    } else {
      if (!blocks.back().steps.emplace_back(std::move(step)).endsBlock()) continue;
      const bool goesOn = kind != Kind::IndexedBranch && kind != Kind::Exit && kind != Kind::Return;
      if (goesOn) blocks.back().next = following();
    }
    blocks.emplace_back();
  }
  for (BasicBlock& block : blocks) {
    retarget(block, [&](BlockIndex label) {
      return label < function.labelCount ? blockOfLabel[label] : label - function.labelCount;
    });
  }
  return blocks;
}

void skipEmptyBlocks(Blocks& blocks) {
  constexpr unsigned kLongestChain = 16;  // An empty loop never ends.
  for (BasicBlock& block : blocks) {
    retarget(block, [&](BlockIndex target) {
      for (unsigned i = 0;
           i < kLongestChain && blocks[target].steps.empty() && blocks[target].next != kNoBlock;
           ++i) {
        target = blocks[target].next;
      }
      return target;
    });
  }
}

// Lanes that only have to exit do so at once, rather than wait for the others and be masked out.
void exitEarly(Blocks& blocks) {
  const auto onlyExits = [&](BlockIndex index) {
    return blocks[index].steps.size() == 1 && blocks[index].steps[0].kind == Kind::Exit;
  };
  for (BasicBlock& block : blocks) {
    if (block.steps.empty() || block.steps.back().kind != Kind::Branch) continue;
    Step& branch = block.steps.back();
    if (onlyExits(block.next)) {
      std::swap(block.next, branch.label);
      branch.negated = !branch.negated;
    }
    if (onlyExits(branch.label)) branch.kind = Kind::ExitIf;
  }
}

class Orderer {
 public:
  explicit Orderer(const Blocks& blocks)
      : rank_(blocks.size(), kNoBlock),
        depth_(blocks.size()),
        isHeader_(blocks.size()),
        predecessors_(blocks.size()) {
    for (const BasicBlock& block : blocks) successors_.push_back(block.successors());
    rankInReversePostorder();
    findLoops();
  }

  bool inLoop(BlockIndex block) const { return depth_[block] > 0; }

  // Of the blocks whose predecessors are placed, the most deeply nested goes next; of several,
  // the first in the text, which is why they are queued by the complement of their index. With a
  // seed it is any of them.
  BlockList order(std::uint64_t seed) const {
    executive::Random random(seed, rank_.size());
    std::vector<unsigned> unplaced(rank_.size());
    for (BlockIndex block = 0; block < rank_.size(); ++block) {
      for (const BlockIndex from : predecessors_[block])
        unplaced[block] += isForward(from, block) ? 1 : 0;
    }
    std::priority_queue<std::tuple<unsigned, std::uint64_t, BlockIndex>> candidates;
    candidates.emplace(0, 0, ~BlockIndex{0});
    BlockList placed;
    while (!candidates.empty()) {
      const BlockIndex block = placed.emplace_back(~std::get<2>(candidates.top()));
      candidates.pop();
      for (const BlockIndex to : successors_[block]) {
        if (isForward(block, to) && --unplaced[to] == 0)
          candidates.emplace(depth_[to] - isHeader_[to], seed != 0 ? random.next() : 0, ~to);
      }
    }
    return placed;
  }

 private:
  bool isForward(BlockIndex from, BlockIndex to) const { return rank_[from] < rank_[to]; }

  void rankInReversePostorder() {
    auto nextRank = static_cast<BlockIndex>(rank_.size());
    std::vector<std::pair<BlockIndex, std::size_t>> path{{0, 0}};
    rank_[0] = 0;
    while (!path.empty()) {
      const auto [block, visited] = path.back();
      if (visited == successors_[block].size()) {
        rank_[block] = --nextRank;
        path.pop_back();
        continue;
      }
      const BlockIndex to = successors_[block][path.back().second++];
      predecessors_[to].push_back(block);
      if (rank_[to] != kNoBlock) continue;
      rank_[to] = 0;
      path.emplace_back(to, 0);
    }
  }

  void findLoops() {
    BlockList lastHeader(rank_.size(), kNoBlock), work;
    for (BlockIndex header = 0; header < rank_.size(); ++header) {
      std::ranges::copy_if(predecessors_[header], std::back_inserter(work),
                           [&](BlockIndex from) { return !isForward(from, header); });
      isHeader_[header] = work.empty() ? 0 : 1;
      while (!work.empty()) {
        const BlockIndex block = work.back();
        work.pop_back();
        if (lastHeader[block] == header || isForward(block, header)) continue;
        lastHeader[block] = header;
        ++depth_[block];
        work.insert(work.end(), predecessors_[block].begin(), predecessors_[block].end());
      }
    }
  }

  std::vector<BlockIndex> rank_;
  std::vector<unsigned> depth_, isHeader_;
  std::vector<BlockList> successors_, predecessors_;
};

}  // namespace

BlockList BasicBlock::successors() const {
  const Step* last = terminator();
  if (last != nullptr && last->kind == Kind::IndexedBranch) {
    return {last->extra->targets.begin(), last->extra->targets.end()};
  }
  if (last != nullptr && last->kind == Kind::Branch) return {next, last->label};
  return next != kNoBlock ? BlockList{next} : BlockList{};
}

FlowGraph::FlowGraph(LoweredFunction function) : values(std::move(function.values)) {
  Blocks unordered = split(function);
  skipEmptyBlocks(unordered);
  exitEarly(unordered);
  const Orderer orderer(unordered);
  BlockList position(unordered.size());
  for (const BlockIndex old : orderer.order(function.seed)) {
    position[old] = static_cast<BlockIndex>(blocks.size());
    blocks.emplace_back(std::move(unordered[old])).inLoop = orderer.inLoop(old);
  }
  for (BasicBlock& block : blocks) retarget(block, [&](BlockIndex old) { return position[old]; });
}

}  // namespace ocelot::emulated
