#include <algorithm>
#include <map>
#include <tuple>

#include "executive/emulated/decode/liveness.h"
#include "executive/emulated/decode/passes.h"

namespace ocelot::emulated {
namespace {

// Each keeps a row of every warp for the whole launch, and so crowds the cache.
constexpr unsigned kMostHoistedRows = 48;

std::vector<unsigned> countOccurrences(const FlowGraph& graph, Values Step::* operands) {
  std::vector<unsigned> counts(graph.values.size());
  for (const BasicBlock& block : graph.blocks) {
    for (const Step& step : block.steps) {
      for (const Value value : step.*operands) ++counts[indexOf(value)];
    }
  }
  return counts;
}

class Replacements {
 public:
  explicit Replacements(const FlowGraph& graph) : by_(graph.values.size()) {
    for (std::size_t i = 0; i < by_.size(); ++i) by_[i] = static_cast<Value>(i);
  }
  void replace(Value old, Value by) { by_[indexOf(old)] = by; }
  void apply(Step& step) const {
    for (Value& value : step.sources) value = by_[indexOf(value)];
  }

 private:
  std::vector<Value> by_;
};

class Hoister {
 public:
  explicit Hoister(FlowGraph& graph)
      : graph_(graph), writes_(countOccurrences(graph, &Step::results)), replacements_(graph) {
    for (const Step& step : graph.blocks[0].steps) remember(step);
  }

  void run() {
    for (BasicBlock& block : std::span(graph_.blocks).subspan(1)) {
      std::erase_if(block.steps, [&](Step& step) { return hoist(step); });
    }
    // A use can come before its definition in the order of the blocks.
    for (BasicBlock& block : graph_.blocks) {
      for (Step& step : block.steps) replacements_.apply(step);
    }
  }

 private:
  using Key = std::tuple<Selector, std::int32_t, bool, Values>;

  // What identifies a computation, if another can be told to be the same.
  std::optional<Key> keyOf(const Step& step) const {
    if (step.kind != Step::Kind::Compute || step.floatMode) return std::nullopt;
    return Key{step.select, step.immediate, graph_[step.results[0]].varying, step.sources};
  }

  bool takesRow(Value value) const {
    return graph_[value].varying && graph_[value].width != Width::Predicate;
  }

  void remember(const Step& step) {
    for (const Value value : step.results) {
      ValueInfo& info = graph_.values[indexOf(value)];
      info.hoisted = info.assignedOnce = true;
    }
    if (takesRow(step.results[0])) ++rows_;
    if (const auto key = keyOf(step)) known_.emplace(*key, step.results[0]);
  }

  bool hoist(Step& step) {
    replacements_.apply(step);
    const auto isInvariant = [&](Value value) {
      return graph_[value].isConstant || graph_[value].hoisted;
    };
    const auto isMovable = [&](Value value) {
      return writes_[indexOf(value)] == 1 && !graph_[value].inPlace;
    };
    if (step.dependence != Dependence::Launch || !std::ranges::all_of(step.sources, isInvariant) ||
        !std::ranges::all_of(step.results, isMovable)) {
      return false;
    }
    if (!runsAsScalar(graph_, step)) {
      for (const Value value : step.results) graph_.values[indexOf(value)].varying = true;
    }
    if (const auto key = keyOf(step); key && known_.contains(*key)) {
      replacements_.replace(step.results[0], known_[*key]);
      return true;
    }
    if (takesRow(step.results[0]) && rows_ >= kMostHoistedRows) return false;
    remember(graph_.blocks[0].steps.emplace_back(step));
    return true;
  }

  FlowGraph& graph_;
  std::vector<unsigned> writes_;
  Replacements replacements_;
  std::map<Key, Value> known_;
  unsigned rows_ = 0;
};

// Compilers read registers that some paths never set, as for a structure's padding. They start as
// zeros, so that results do not depend on what ran before.
void zeroUnsetValues(FlowGraph& graph, const Liveness& liveness) {
  const BlockIndex entry = graph.blocks[0].next;
  if (entry == kNoBlock || graph.blocks[entry].inLoop) return;
  std::vector<Step> moves;
  liveness.forEachLiveInto(0, [&](Value value) {
    if (graph[value].inPlace) return;
    const Value zero = graph.add(graph[value].width);
    graph.values.back().isConstant = graph.values.back().assignedOnce = true;
    moves.push_back(moveStep(graph[value].width, value, zero));
  });
  std::vector<Step>& steps = graph.blocks[entry].steps;
  steps.insert(steps.begin(), moves.begin(), moves.end());
}

}  // namespace

void propagateCopies(FlowGraph& graph) {
  const std::vector<unsigned> writes = countOccurrences(graph, &Step::results);
  const Liveness liveness(graph);
  for (std::size_t i = 0; i < writes.size(); ++i) {
    ValueInfo& info = graph.values[i];
    info.assignedOnce = info.isConstant || (writes[i] == 1 && !info.inPlace &&
                                            !liveness.isLiveInto(0, static_cast<Value>(i)));
  }
  // Such a value's definition dominates its uses, and so comes before them.
  Replacements replacements(graph);
  for (BasicBlock& block : graph.blocks) {
    for (Step& step : block.steps) {
      replacements.apply(step);
      if (step.meaning == Meaning::Move && graph[step.results[0]].assignedOnce &&
          graph[step.sources[0]].assignedOnce) {
        replacements.replace(step.results[0], step.sources[0]);
      }
    }
  }
  zeroUnsetValues(graph, liveness);
}

void removeDeadSteps(FlowGraph& graph) {
  std::vector<unsigned> reads = countOccurrences(graph, &Step::sources);
  const auto isUnused = [&](Value value) {
    return reads[indexOf(value)] == 0 && !graph[value].inPlace;
  };
  for (auto block = graph.blocks.rbegin(); block != graph.blocks.rend(); ++block) {
    std::vector<Step>& steps = block->steps;
    const auto kept = std::remove_if(steps.rbegin(), steps.rend(), [&](const Step& step) {
      if (step.dependence == Dependence::World || !std::ranges::all_of(step.results, isUnused))
        return false;
      for (const Value value : step.sources) --reads[indexOf(value)];
      return true;
    });
    steps.erase(steps.begin(), kept.base());
    // Nobody waits for a value that is never looked at, as that of most `atom`s is.
    for (Step& step : steps) {
      if (!step.results.empty() && std::ranges::all_of(step.results, isUnused)) step.polls = false;
    }
  }
}

void hoistInvariants(FlowGraph& graph) { Hoister(graph).run(); }

}  // namespace ocelot::emulated
