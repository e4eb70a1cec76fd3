#include "executive/emulated/decode/emitter.h"

#include <algorithm>

#include "executive/emulated/decode/analysis.h"
#include "executive/emulated/decode/loop_state.h"
#include "executive/emulated/decode/passes.h"
#include "executive/emulated/decode/slots.h"
#include "executive/emulated/handlers/control.h"
#include "executive/emulated/handlers/memory.h"
#include "executive/emulated/handlers/steady_accesses.h"
#include "executive/emulated/handlers/watched_accesses.h"
#include "executive/emulated/lowering/access_semantics.h"
#include "executive/emulated/machine/calls.h"
#include "executive/emulated/machine/collectives.h"
#include "ocelot/trace/generator.h"

namespace ocelot::emulated {
namespace {

using Kind = Step::Kind;

class Emitter {
 public:
  Emitter(FlowGraph& graph, DecodedFunction& function, DecodedKernel& kernel)
      : graph_(graph),
        function_(function),
        kernel_(kernel),
        watchAccesses_(kernel.hooks->wants(Events::Accesses)),
        liveness_(graph),
        assignment_(assignSlots(graph, liveness_)),
        blockOps_(graph.blocks.size()) {}

  void run() {
    pollsBefore_.push_back(0);
    for (const BasicBlock& block : graph_.blocks) {
      pollsBefore_.push_back(pollsBefore_.back() +
                             std::ranges::count_if(block.steps, &Step::polls));
      liveScalars_.push_back(listLiveScalars(static_cast<BlockIndex>(liveScalars_.size())));
    }
    if (watchAccesses_) onlyReads_ = findLoopsWithoutStores(graph_);
    if (kernel_.hooks->wants(Events::SyncFaults)) {
      loops_ = findLoopStates(graph_, liveness_, &function_ == &kernel_.functions.front());
      function_.ignoredReads = std::move(loops_.ignoredReads);
    }
    std::size_t entry = 0;
    for (block_ = 0; block_ < graph_.blocks.size(); ++block_) {
      emitBlock();
      if (block_ > 0 || &function_ != &kernel_.functions.front()) continue;
      checkSteadyAccesses();
      add(runEndOfPrologue);
      entry = function_.ops.size();
      fallsThrough_ = false;
    }
    link();
    function_.entry = &function_.ops[entry];
    function_.registerBytes = assignment_.frameBytes;
    function_.constants = std::move(assignment_.constants);
  }

  std::shared_ptr<const Analysis> takeAnalysis() {
    return std::make_shared<Analysis>(Analysis{std::move(graph_), std::move(assignment_.slots),
                                               std::move(blockOps_), std::move(entered_),
                                               std::move(pollingLoop_)});
  }

 private:
  struct Range {
    std::size_t begin = 0, size = 0;
  };
  struct Lists {
    Range slots, liveScalars;
  };

  Range listLiveScalars(BlockIndex block) {
    const std::size_t begin = function_.slotLists.size();
    liveness_.forEachLiveInto(block, [&](Value value) {
      if (!graph_[value].varying) function_.slotLists.push_back(assignment_.slots[indexOf(value)]);
    });
    const std::size_t size = function_.slotLists.size() - begin;
    kernel_.mostLiveScalars = std::max<std::uint32_t>(kernel_.mostLiveScalars, size);
    return {begin, size};
  }

  void listLoopState(BlockIndex block) {
    for (const Value value : loops_.carried[block]) {
      function_.loopStates[function_.ops.size()].push_back(
          {assignment_.slots[indexOf(value)], graph_[value].width, graph_[value].varying});
    }
  }

  // The next op is one at which lanes can wait, with the state that they have on entering `block`.
  void markResumption(BlockIndex block) { resumption_ = block; }

  Op& add(Handler handler) {
    OpDetail& detail = function_.details.emplace_back();
    Lists& lists = lists_.emplace_back();
    entered_.push_back(resumption_);
    pollingLoop_.push_back(false);
    if (resumption_ != kNoBlock) {
      detail.startsBlock = true;
      if (!loops_.carried.empty()) listLoopState(resumption_);
      lists.liveScalars = liveScalars_[std::exchange(resumption_, kNoBlock)];
    }
    return function_.ops.emplace_back(Op{.run = handler});
  }

  Op& add(Handler handler, const Step& step) {
    Op& op = add(handler);
    OpDetail& detail = function_.details.back();
    detail.resultCount = static_cast<std::uint32_t>(step.results.size());
    detail.memory = step.memory;
    detail.origin = step.origin;
    detail.extra = step.extra;
    if (watchAccesses_ && step.origin != nullptr && step.kind != Kind::Compute) {
      detail.semantics = semanticsOf(function_.source->body.instructions[step.origin->index()]);
      detail.semantics.polls = step.polls && onlyReads_[block_];
    }
    op.immediate = step.immediate;
    if (step.results.size() == 1 && assignment_.transient[indexOf(step.results[0])])
      op.preserve = 0;
    Range& range = lists_.back().slots = {function_.slotLists.size()};
    for (const Values* values : {&step.results, &step.sources}) {
      for (const Value value : *values) {
        const Slot slot = function_.slotLists.emplace_back(assignment_.slots[indexOf(value)]);
        if (range.size < op.slots.size()) op.slots[range.size] = slot;
        ++range.size;
      }
    }
    return op;
  }

  void setFloatMode(FloatMode mode) {
    if (std::exchange(floatMode_, mode) == mode) return;
    add(runSetFloatMode).immediate = static_cast<std::int32_t>(controlWordFor(mode));
  }

  Direction directionTo(BlockIndex target) {
    if (target > block_) return Direction::Forward;
    if (pollsBefore_[block_ + 1] == pollsBefore_[target]) return Direction::Backward;
    kernel_.polls = true;
    return Direction::BackwardPolling;
  }

  void emitBlock() {
    BasicBlock& block = graph_.blocks[block_];
    if (fallsThrough_ && block.lanesMayWait) {
      markResumption(block_);
      add(runJoin);
    }
    markResumption(block_);
    Analysis::BlockOps& ops = blockOps_[block_];
    ops.start = function_.ops.size();
    for (Step& step : block.steps) {
      if (step.endsBlock() || step.floatMode)
        setFloatMode(step.endsBlock() ? FloatMode{} : *step.floatMode);
      if (step.kind == Kind::Branch && step.label == block_ + 1) {
        std::swap(step.label, block.next);
        step.negated = !step.negated;
      }
      emitStep(step);
      ops.steps.push_back(function_.ops.size() - 1);
    }
    setFloatMode({});
    fallsThrough_ = block.next == block_ + 1;
    if (block.next == kNoBlock || fallsThrough_) return;
    markResumption(block.next);
    ops.jump = function_.ops.size();
    jumps_.emplace_back(ops.jump, block.next);
    const Direction direction = directionTo(block.next);
    add(jumpHandler(direction));
    // Compiled code must not take the place of a poll.
    pollingLoop_.back() = direction == Direction::BackwardPolling;
    if (pollingLoop_.back()) entered_.back() = kNoBlock;
  }

  Handler barrierHandler() const {
    return kernel_.hooks->wants(Events::Barriers) ? runWatchedBarrier : runBarrier;
  }

  // A search for deadlocks changes the bounds while a kernel runs.
  void checkSteadyAccesses() {
    if (watchAccesses_ || kernel_.hooks->wants(Events::SyncFaults)) return;
    for (const BasicBlock& block : std::span(graph_.blocks).subspan(1)) {
      for (const Step& step : block.steps) {
        if (step.kind != Kind::Memory || !canBeSteady(step.memory)) continue;
        const ValueInfo& address = graph_[step.sources.back()];
        if (!address.hoisted || !address.varying) continue;
        Op& op = add(nullptr, step);
        op.run = steadyCheckHandler(function_.details.back());
        op.slots[2] = verdicts_[&step] = assignment_.frameBytes++;
      }
    }
    assignment_.frameBytes = executive::alignUp(assignment_.frameBytes, sizeof(CacheLine));
  }

  // A watched access is two ops: the first tells the hooks, so that the second can be as ever.
  void emitAccess(const Step& step, bool scalar) {
    const auto addAccess = [&](Handler (*handlerOf)(const OpDetail&)) {
      Op& op = add(nullptr, step);
      OpDetail& detail = function_.details.back();
      detail.scalarResults = scalar;
      detail.scalarAddress = !graph_[step.sources.back()].varying;
      op.run = handlerOf(detail);
    };
    const bool watched = isWatched(step.memory, *kernel_.hooks);
    if (watched) addAccess(watchingHandler);
    const auto verdict = verdicts_.find(&step);
    addAccess(verdict != verdicts_.end() ? steadyAccessHandler : memoryHandler);
    if (verdict != verdicts_.end()) function_.ops.back().slots[2] = verdict->second;
    function_.details.back().memory.shape.announced = watched || step.memory.withinFrame;
  }

  void emitStep(const Step& step) {
    const bool scalar = !step.results.empty() && !graph_[step.results[0]].varying;
    const LaneMask inversion = step.negated ? kAllLanes : 0;
    switch (step.kind) {
      case Kind::Compute: add(step.select(scalarSourcesOf(graph_, step), scalar), step); break;
      case Kind::Effect:
        add(scalar ? runScalarEffect : runEffect, step);
        function_.details.back().predicateResult =
            scalar && graph_[step.results[0]].width == Width::Predicate;
        break;
      case Kind::Memory: emitAccess(step, scalar); break;
      case Kind::Collective:
      case Kind::Barrier:
        add(step.kind == Kind::Barrier ? barrierHandler() : runCollective, step);
        function_.details.back().isCollective = true;
        break;
      case Kind::Call:
        markResumption(graph_.blocks[block_].next);
        add(runCall, step);
        entered_.back() = kNoBlock;
        break;
      case Kind::Branch:
        jumps_.emplace_back(function_.ops.size(), step.label);
        add(branchHandler(directionTo(step.label)), step).preserve = inversion;
        pollingLoop_.back() = directionTo(step.label) == Direction::BackwardPolling;
        break;
      case Kind::IndexedBranch:
        tables_.emplace_back(function_.ops.size(), step.extra);
        add(runIndexedBranch, step);
        break;
      case Kind::ExitIf: add(runExitIf, step).preserve = inversion; break;
      case Kind::Exit: add(runExit, step); break;
      case Kind::Return: add(runReturn, step); break;
      case Kind::Label:
      case Kind::Jump: break;  // The graph has none.
    }
  }

  void link() {
    const auto distance = [&](std::size_t from, BlockIndex to) {
      return static_cast<std::int32_t>(blockOps_[to].start - from);
    };
    for (const auto& [op, block] : jumps_) function_.ops[op].immediate = distance(op, block);
    for (const auto& [op, extra] : tables_) {
      for (std::int32_t& target : extra->targets) target = distance(op, target);
    }
    const std::span<const Slot> lists = function_.slotLists;
    for (std::size_t i = 0; i < function_.ops.size(); ++i) {
      OpDetail& detail = function_.details[i];
      detail.slots = lists.subspan(lists_[i].slots.begin, lists_[i].slots.size);
      detail.liveScalars = lists.subspan(lists_[i].liveScalars.begin, lists_[i].liveScalars.size);
      function_.ops[i].detail = &detail;
    }
  }

  FlowGraph& graph_;
  DecodedFunction& function_;
  DecodedKernel& kernel_;
  const bool watchAccesses_;
  const Liveness liveness_;
  SlotAssignment assignment_;
  LoopStates loops_;

  std::vector<Analysis::BlockOps> blockOps_;  // For each block.
  std::vector<std::size_t> pollsBefore_;      // For each block.
  std::vector<Range> liveScalars_;            // For each block.
  std::vector<bool> onlyReads_;               // For each block.
  std::vector<Lists> lists_;                  // For each op.
  BlockList entered_;                         // For each op.
  std::vector<bool> pollingLoop_;             // For each op.
  std::vector<std::pair<std::size_t, BlockIndex>> jumps_;
  std::vector<std::pair<std::size_t, OpExtra*>> tables_;
  std::map<const Step*, Slot> verdicts_;  // Of the steady accesses.
  BlockIndex block_ = 0, resumption_ = kNoBlock;
  bool fallsThrough_ = false;
  FloatMode floatMode_;
};

}  // namespace

void emitOps(LoweredFunction lowered, DecodedFunction& function, DecodedKernel& kernel) {
  const bool isKernel = &function == &kernel.functions.front();
  FlowGraph graph(std::move(lowered));
  propagateCopies(graph);
  avoidModeSwitches(graph);
  removeDeadSteps(graph);
  if (isKernel) hoistInvariants(graph);
  findVaryingValues(graph);
  fuseAddresses(graph);
  removeDeadSteps(graph);
  expandScalars(graph);
  if (isKernel) hoistInvariants(graph);
  Emitter emitter(graph, function, kernel);
  emitter.run();
  if (isKernel && kernel.speedup) function.analysis = emitter.takeAnalysis();
}

}  // namespace ocelot::emulated
