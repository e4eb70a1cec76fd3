// Which values may differ between the lanes that run together. Each group of lanes has its own
// scalars, so missing a place where lanes wait could only keep groups from merging again.
#include <algorithm>

#include "executive/emulated/decode/liveness.h"
#include "executive/emulated/decode/passes.h"

namespace ocelot::emulated {
namespace {

using Kind = Step::Kind;
using BlockSet = std::vector<BlockIndex>;  // Sorted.

bool include(BlockSet& set, std::span<const BlockIndex> sorted) {
  if (std::ranges::includes(set, sorted)) return false;
  BlockSet joined;
  std::ranges::set_union(set, sorted, std::back_inserter(joined));
  set = std::move(joined);
  return true;
}

bool diverges(const FlowGraph& graph, const BasicBlock& block) {
  const Step* last = block.terminator();
  return last != nullptr && (last->kind == Kind::Branch || last->kind == Kind::IndexedBranch) &&
         graph[last->sources[0]].varying;
}

// Works out where other lanes may be waiting while a block's successors run: their thread frontier.
bool extendFrontiers(const FlowGraph& graph, BlockIndex block, std::vector<BlockSet>& frontiers) {
  const bool splits = diverges(graph, graph.blocks[block]);
  if (!splits && frontiers[block].empty()) return false;
  BlockList successors = graph.blocks[block].successors();
  std::ranges::sort(successors);
  successors.erase(std::unique(successors.begin(), successors.end()), successors.end());

  bool changed = false;
  const auto arriveAt = [&](std::span<const BlockIndex> arriving) {
    BlockSet occupied = frontiers[block];
    include(occupied, arriving);
    const BlockIndex highest = arriving.empty() ? kNoBlock : arriving.back();
    for (auto next = occupied.begin(); next != occupied.end() && *next <= highest; ++next) {
      changed |= include(frontiers[*next], std::span(next + 1, occupied.end()));
    }
  };
  if (splits || successors.empty()) {
    arriveAt(successors);
  } else {
    for (const BlockIndex& successor : successors) arriveAt({&successor, 1});
  }
  return changed;
}

void expandSources(FlowGraph& graph, Step& step, std::size_t count, std::vector<Step>& steps) {
  for (Value& source : std::span(step.sources.data(), count)) {
    const Width width = graph[source].width;
    if (graph[source].varying || width == Width::Predicate) continue;
    const Value row = graph.add(width);
    graph.values.back().varying = true;
    steps.push_back(moveStep(width, row, std::exchange(source, row)));
  }
}

// How many of the step's first sources its handler takes only as rows.
std::size_t rowsNeeded(const FlowGraph& graph, const Step& step) {
  if (step.kind == Kind::Memory) return step.sources.size() - (step.memory.indexed ? 2 : 1);
  const bool takesScalars =
      step.kind == Kind::Compute && step.select(scalarSourcesOf(graph, step), false) != nullptr;
  return takesScalars ? 0 : step.sources.size();
}

}  // namespace

bool runsAsScalar(const FlowGraph& graph, const Step& step) {
  return !step.perThread &&
         std::ranges::none_of(step.sources, [&](Value value) { return graph[value].varying; });
}

unsigned scalarSourcesOf(const FlowGraph& graph, const Step& step) {
  unsigned bits = 0;
  for (std::size_t i = 0; i < step.sources.size(); ++i) {
    const ValueInfo& info = graph[step.sources[i]];
    if (!info.varying && info.width != Width::Predicate) bits |= 1U << i;
  }
  return bits;
}

void findVaryingValues(FlowGraph& graph) {
  for (ValueInfo& info : graph.values) info.varying = info.varying || info.inPlace;
  const Liveness liveness(graph);
  std::vector<BlockSet> frontiers(graph.blocks.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (BlockIndex block = 0; block < graph.blocks.size(); ++block) {
      for (const Step& step : graph.blocks[block].steps) {
        const bool scalar = runsAsScalar(graph, step);
        for (const Value value : step.results) {
          const auto keptAt = [&](BlockIndex waiting) {
            return liveness.isLiveInto(waiting, value);
          };
          if (graph[value].varying || (scalar && std::ranges::none_of(frontiers[block], keptAt)))
            continue;
          graph.values[indexOf(value)].varying = changed = true;
        }
      }
      changed |= extendFrontiers(graph, block, frontiers);
    }
  }
  for (BlockIndex block = 0; block < graph.blocks.size(); ++block) {
    for (const BlockIndex waiting : frontiers[block]) graph.blocks[waiting].lanesMayWait = true;
    graph.blocks[block].frontier = std::move(frontiers[block]);
  }
}

void expandScalars(FlowGraph& graph) {
  for (BasicBlock& block : graph.blocks) {
    std::vector<Step> steps;
    steps.reserve(block.steps.size());
    for (Step& step : block.steps) {
      if (!runsAsScalar(graph, step)) {
        expandSources(graph, step, rowsNeeded(graph, step), steps);
        steps.push_back(std::move(step));
        continue;
      }
      std::vector<Step> expansions;
      for (Value& result : step.results) {
        if (!graph[result].varying || step.meaning == Meaning::Move) continue;
        const Value scalar = graph.add(graph[result].width);
        expansions.push_back(moveStep(graph[scalar].width, std::exchange(result, scalar), scalar));
      }
      steps.push_back(std::move(step));
      std::ranges::move(expansions, std::back_inserter(steps));
    }
    block.steps = std::move(steps);
  }
}

}  // namespace ocelot::emulated
