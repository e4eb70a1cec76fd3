#include "executive/emulated/decode/loop_state.h"

#include <algorithm>
#include <string_view>
#include <unordered_set>

namespace ocelot::emulated {
namespace {

using Kind = Step::Kind;

// Whether the step does more than make values, steer, sleep, or tell generators of such a step.
bool acts(const Step& step) {
  constexpr std::string_view kOpcodes[] = {
      "activemask", "alloca",   "atom",  "bar",  "barrier",   "cp",
      "ldmatrix",   "mbarrier", "red",   "shfl", "st",        "stackrestore",
      "suld",       "stmatrix", "sured", "sust", "tensormap", "multimem",
      "tex",        "tld4",     "trap",  "vote", "wgmma",     "wmma"};
  if (step.kind == Kind::Compute || step.kind == Kind::Branch) return false;
  if (step.kind != Kind::Effect || step.origin == nullptr) return true;
  return step.dependence == Dependence::World &&
         std::ranges::count(kOpcodes, step.origin->opcode()) != 0;
}

// The blocks from `begin` to `end`: an outermost loop with all that is nested in it.
class Loop {
 public:
  Loop(const FlowGraph& graph, BlockIndex begin, BlockIndex end)
      : graph_(graph), begin_(begin), end_(end), matters_(end - begin) {}

  void describe(const Liveness& liveness, bool isKernel, LoopStates& states) {
    // A caller's loop may depend on what is returned.
    if (!isKernel) needResults(liveness);
    const bool polls = std::ranges::any_of(blocks(), [](const BasicBlock& block) {
      return std::ranges::any_of(block.steps, &Step::polls);
    });
    if (polls) findNeeded();

    std::unordered_set<Value> carried;
    const auto isNeeded = [&](Value value) { return !polls || needed_.contains(value); };
    for (const BasicBlock& block : blocks()) {
      for (const Step& step : block.steps) {
        std::ranges::copy_if(step.results, std::inserter(carried, carried.end()), isNeeded);
        const bool reads = step.kind == Kind::Memory || (step.polls && !acts(step));
        if (reads && !step.results.empty() && std::ranges::none_of(step.results, isNeeded))
          states.ignoredReads.insert(step.origin);
      }
    }
    for (BlockIndex block = begin_; block < end_; ++block) {
      liveness.forEachLiveInto(block, [&](Value value) {
        if (carried.contains(value)) states.carried[block].push_back(value);
      });
    }
  }

 private:
  std::span<const BasicBlock> blocks() const {
    return std::span(graph_.blocks).subspan(begin_, end_ - begin_);
  }
  bool contains(BlockIndex block) const { return block >= begin_ && block < end_; }

  void needResults(const Liveness& liveness) {
    for (const BasicBlock& block : blocks()) {
      for (const BlockIndex next : block.successors()) {
        if (!contains(next)) liveness.forEachLiveInto(next, [&](Value v) { needed_.insert(v); });
      }
    }
  }

  void findNeeded() {
    do {
      while (followValues()) {
      }
    } while (followBranches());
  }

  bool need(BlockIndex block, const Step& step) {
    bool changed = !matters_[block - begin_];
    matters_[block - begin_] = true;
    for (const Value value : step.sources) changed |= needed_.insert(value).second;
    return changed;
  }

  bool followValues() {
    bool changed = false;
    const auto isNeeded = [&](Value value) { return needed_.contains(value); };
    for (BlockIndex block = end_; block-- > begin_;) {
      const std::vector<Step>& steps = graph_.blocks[block].steps;
      for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
        if (acts(*step) || std::ranges::any_of(step->results, isNeeded))
          changed |= need(block, *step);
      }
    }
    return changed;
  }

  // A branch does not matter if both ways lead to the same next block that does. Each trip round
  // any loop must pass such a block, or a mere delay would look like a repetition.
  bool followBranches() {
    bool changed = false;
    std::vector<BlockIndex> firstThatMatters(end_ - begin_);
    for (BlockIndex block = end_; block-- > begin_;) {
      const auto leadsTo = [&](BlockIndex next) {
        if (contains(next) && next > block) return firstThatMatters[next - begin_];
        if (contains(next) && !matters_[next - begin_]) changed = matters_[next - begin_] = true;
        return next;
      };
      const BasicBlock& here = graph_.blocks[block];
      BlockList ways = here.successors();
      std::ranges::transform(ways, ways.begin(), leadsTo);
      if (ways.size() > 1 && ways.front() != ways.back()) changed |= need(block, here.steps.back());
      firstThatMatters[block - begin_] =
          matters_[block - begin_] || ways.empty() ? block : ways.front();
    }
    return changed;
  }

  const FlowGraph& graph_;
  const BlockIndex begin_, end_;
  std::vector<bool> matters_;  // For each block.
  std::unordered_set<Value> needed_;
};

bool stores(const Step& step) {
  return step.kind == Kind::Memory && step.memory.shape.kind == AccessKind::Write &&
         step.memory.shape.space != AddressSpace::Local;
}

}  // namespace

LoopStates findLoopStates(const FlowGraph& graph, const Liveness& liveness, bool isKernel) {
  LoopStates states;
  states.carried.resize(graph.blocks.size());
  for (auto end = static_cast<BlockIndex>(graph.blocks.size()); end > 0;) {
    // Backward edges that overlap belong to one outermost loop.
    BlockIndex begin = end;
    for (BlockIndex block = end; block > 0 && block > std::min(begin, end - 1); --block) {
      for (const BlockIndex next : graph.blocks[block - 1].successors())
        begin = std::min(begin, next);
    }
    if (begin < end) Loop(graph, begin, end).describe(liveness, isKernel, states);
    end = std::min(begin, end - 1);
  }
  return states;
}

std::vector<bool> findLoopsWithoutStores(const FlowGraph& graph) {
  std::vector<bool> found(graph.blocks.size());
  std::size_t afterLastStore = 0;
  for (std::size_t last = 0; last < graph.blocks.size(); ++last) {
    if (std::ranges::any_of(graph.blocks[last].steps, stores)) afterLastStore = last + 1;
    for (const BlockIndex first : graph.blocks[last].successors()) {
      for (std::size_t block = first; first >= afterLastStore && block <= last; ++block)
        found[block] = true;
    }
  }
  return found;
}

}  // namespace ocelot::emulated
