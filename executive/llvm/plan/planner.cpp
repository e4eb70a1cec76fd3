#include "executive/llvm/plan/planner.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "executive/emulated/handlers/control.h"
#include "executive/llvm/plan/segment_builder.h"
#include "executive/llvm/plan/short_cuts.h"
#include "support/diagnostics.h"

namespace ocelot::jit {
namespace {

using emulated::BasicBlock;
using emulated::BlockIndex;
using emulated::controlWordFor;
using emulated::FloatMode;
using emulated::Op;
using Ending = PlannedBlock::Ending;
using ValueSet = std::set<Value>;

// Every branch tests each place where lanes may be waiting.
constexpr std::size_t kMostWaitingPlaces = 50'000;

// Lanes at one of these wait for other warps, which only the interpreter's scheduler can arrange.
bool waitsForWarps(const Step& step) { return step.extra->rendezvous.starts_with("barrier"); }

// Whether the step that ends a block does work, rather than choosing where to go.
bool belongsInSegment(const Step& step) {
  return !step.endsBlock() || (step.kind == Step::Kind::Collective && !waitsForWarps(step));
}

void stepBack(ValueSet& live, std::span<const Step> steps) {
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    for (const Value value : step->results) live.erase(value);
    live.insert(step->sources.begin(), step->sources.end());
  }
}

// In cycles, roughly: a trip of a loop for a whole warp, over that for one lane.
unsigned lanesWorthAWarp(const Segment& segment) {
  double warp = 0, lane = 0;
  for (const Node& node : segment.nodes) {
    const bool loads = node.kind == Node::Kind::Loaded;
    const Reach* const reach =
        loads ? &segment.reaches[segment.accesses[node.detail].reach] : nullptr;
    // One lane at a time would walk across the rows that a whole warp reads at once.
    if (loads && reach->pattern == Reach::Pattern::Consecutive) return 0;
    warp += node.shape.isRegular() ? 0.3 : loads ? 96 : 2;
    lane += loads ? 2 : 0.4;
  }
  constexpr double kLatencyOfATrip = 12;
  // A whole warp's addresses may yet turn out to be consecutive.
  return static_cast<unsigned>(
      std::min<double>(warp / std::max(lane, kLatencyOfATrip), kWarpSize - 1));
}

class Planner {
 public:
  Planner(const emulated::DecodedFunction& kernel, std::span<const Shape> ofHoistedRows)
      : kernel_(kernel), analysis_(*kernel.analysis), facts_(analysis_, ofHoistedRows) {}

  PlannedKernel run() {
    const std::vector<BasicBlock>& blocks = analysis_.graph.blocks;
    std::size_t waitingPlaces = 0;
    for (const BasicBlock& block : blocks) waitingPlaces += block.frontier.size();
    if (waitingPlaces > kMostWaitingPlaces) throw Error("its branches are too tangled");

    plan_.frameBytes = kernel_.registerBytes;
    plan_.hasOwnFloatMode = facts_.floatMode() != FloatMode{};
    bridge_.controlWord = controlWordFor(facts_.floatMode());
    plan_.blocks.resize(blocks.size());
    bridge_.blocks.resize(blocks.size());
    for (block_ = 1; block_ < blocks.size(); ++block_)
      planBlock(blocks[block_], plan_.blocks[block_]);
    bridge_.shortCuts = findShortCuts(plan_);
    plan_.hasShortCuts = !bridge_.shortCuts.empty();
    return {std::move(plan_), std::move(bridge_)};
  }

 private:
  const Op* opAt(std::uint32_t index) const { return &kernel_.ops[index]; }
  const Op* opOfStep(std::size_t step) const { return opAt(analysis_.ops[block_].steps[step]); }

  ValueSet liveInto(const emulated::BlockList& blocks) const {
    ValueSet live;
    for (const BlockIndex block : blocks) {
      facts_.liveness().forEachLiveInto(block, [&](Value value) { live.insert(value); });
    }
    return live;
  }

  ShapedRows shapedAmong(const ValueSet& values) const {
    ShapedRows rows;
    for (const Value value : values) {
      const Place place = facts_.placeOf(value);
      if (place.shape.isRegular() && !place.isScalar && !place.isWhole) rows.push_back(place);
    }
    return rows;
  }

  Index addHandOver(const Op* op, const ValueSet& live, FloatMode mode = {},
                    bool endsTurn = false) {
    bridge_.handOvers.push_back({op, shapedAmong(live), controlWordFor(mode), endsTurn});
    return static_cast<Index>(bridge_.handOvers.size() - 1);
  }

  Edge edgeTo(BlockIndex target, std::uint32_t op, const ValueSet& live) {
    if (target == emulated::kNoBlock || target > block_) return {target};
    const bool polls = analysis_.pollingLoop[op];
    if (polls) return {target, addHandOver(opAt(op), live), true};
    return {target, addHandOver(startOf(target), liveInto({target}), {}, true)};
  }

  const Op* startOf(BlockIndex block) const { return opAt(analysis_.ops[block].start); }

  void planEnding(const BasicBlock& block, PlannedBlock& planned, const ValueSet& liveBefore) {
    const emulated::Analysis::BlockOps& ops = analysis_.ops[block_];
    if (block.next != emulated::kNoBlock)
      planned.next = edgeTo(block.next, ops.jump, liveInto({block.next}));
    const Step* const last = block.terminator();
    if (last == nullptr || belongsInSegment(*last)) return;
    planned.handOver = addHandOver(opAt(ops.steps.back()), liveBefore);
    planned.negated = last->negated;
    switch (last->kind) {
      case Step::Kind::Branch:
        planned.ending = Ending::Branch;
        planned.taken = edgeTo(last->label, ops.steps.back(), liveBefore);
        planned.condition = facts_.placeOf(last->sources[0]);
        break;
      case Step::Kind::ExitIf:
        planned.ending = Ending::ExitIf;
        planned.condition = facts_.placeOf(last->sources[0]);
        break;
      case Step::Kind::Exit: planned.ending = Ending::Exit; break;
      case Step::Kind::Barrier:
        planned.ending = Ending::Barrier;
        bridge_.blocks[block_].barrier = opAt(ops.steps.back());
        break;
      default: planned.ending = Ending::HandOver; plan_.hasCalls |= last->kind == Step::Kind::Call;
    }
  }

  std::vector<Op> opsOf(std::span<const Step> steps, std::size_t first) const {
    std::vector<Op> ops;
    FloatMode mode = facts_.floatMode();
    const auto setMode = [&](FloatMode wanted) {
      if (std::exchange(mode, wanted) == wanted) return;
      ops.push_back({.run = emulated::runSetFloatMode,
                     .immediate = static_cast<std::int32_t>(controlWordFor(wanted))});
    };
    for (const Step& step : steps) {
      if (step.endsBlock() || step.floatMode)
        setMode(step.endsBlock() ? FloatMode{} : *step.floatMode);
      ops.push_back(*opOfStep(first++));
    }
    setMode(facts_.floatMode());
    ops.push_back({.run = emulated::runEndOfPrologue});
    return ops;
  }

  void addWindow(const Segment& segment, Reach& reach) {
    const auto key = [](const Reach& r) {
      return std::tuple(r.index == kNone, r.space, r.address, r.shift, r.bytes, r.low, r.high,
                        r.writes, r.objects);
    };
    // Indices into one array.
    const Reach& first = *std::ranges::find(segment.reaches, key(reach), key);
    if (reach.index != kNone && &first != &reach) {
      reach.window = first.window;
      reach.movesWindow = false;
      return;
    }
    const bool isRun = reach.pattern == Reach::Pattern::Consecutive && reach.checksWholeSpan;
    const std::uint64_t lanes = isRun ? segment.nodes[reach.address].shape.span : 1;
    reach.window = static_cast<Index>(bridge_.windows.size());
    bridge_.windows.push_back({reach.space,
                               std::max(reach.bytes, 4U),
                               reach.high - reach.low + lanes * reach.bytes,
                               reach.writes,
                               {reach.objects[0], reach.objects[1], reach.objects[2]}});
    plan_.usesLocalMemory |= reach.space == Space::Local;
  }

  // Steps `first` to `end` of the block. `live` goes from after them to before them.
  std::vector<Segment> planSegment(const BasicBlock& block, std::size_t first, std::size_t end,
                                   ValueSet& live) {
    const std::span<const Step> steps = std::span(block.steps).subspan(first, end - first);
    const auto isLive = [&](Value value) { return live.contains(value); };
    std::vector<Segment> forms = facts_.isCompiled(steps[0])
                                     ? buildSegments(facts_, block_, steps, isLive)
                                     : std::vector<Segment>(1);
    ValueSet inputs, outputs;
    stepBack(inputs, steps);
    for (const Step& step : steps) {
      std::ranges::copy_if(step.results, std::inserter(outputs, outputs.end()), isLive);
    }
    Program program{opsOf(steps, first), shapedAmong(inputs), shapedAmong(outputs)};
    if (!program.outputs.empty()) {
      FloatMode mode;
      for (const Step& step : std::span(block.steps).first(end))
        mode = step.floatMode.value_or(mode);
      ValueSet others = live;
      for (const Value value : outputs) others.erase(value);
      program.after = addHandOver(opOfStep(end - 1) + 1, others, mode);
    }
    stepBack(live, steps);
    if (steps[0].endsBlock()) program.before = addHandOver(opOfStep(first), live);
    for (Segment& form : forms) {
      for (Reach& reach : form.reaches) addWindow(form, reach);
      form.program = static_cast<Index>(bridge_.programs.size());
    }
    bridge_.programs.push_back(std::move(program));
    return forms;
  }

  // Only reads make it invisible that the lanes take their turns one after another.
  unsigned fewLanesOf(const PlannedBlock& block) const {
    if (block.ending != Ending::Branch || block.taken.target != block_ || block.taken.polls ||
        block.next.handOver != kNone || block.condition.isScalar || block.segments.size() != 1 ||
        !block.segments[0].isCompiled) {
      return 0;
    }
    const Segment& segment = block.segments[0];
    const bool isPrivate = std::ranges::none_of(segment.reaches, &Reach::writes) &&
                           std::ranges::none_of(segment.writes, [](const Write& write) {
                             return write.place.shape.isRegular();
                           });
    return isPrivate ? lanesWorthAWarp(segment) : 0;
  }

  void planBlock(const BasicBlock& block, PlannedBlock& planned) {
    planned.frontier = block.frontier;
    planned.lanesMayWait = block.lanesMayWait;
    bridge_.blocks[block_].start = startOf(block_);
    bridge_.blocks[block_].rows = shapedAmong(liveInto({block_}));

    std::size_t end = block.steps.size();
    if (end > 0 && !belongsInSegment(block.steps.back())) --end;
    ValueSet live = liveInto(block.successors());
    stepBack(live, std::span(block.steps).subspan(end));
    planEnding(block, planned, live);

    std::vector<std::size_t> cuts{0};
    while (cuts.back() < end) {
      cuts.push_back(
          cuts.back() +
          lengthOfSegment(facts_, std::span(block.steps).first(end).subspan(cuts.back())));
    }
    for (std::size_t i = cuts.size() - 1; i-- > 0;) {
      std::vector<Segment> forms = planSegment(block, cuts[i], cuts[i + 1], live);
      std::move(forms.rbegin(), forms.rend(), std::back_inserter(planned.segments));
    }
    std::ranges::reverse(planned.segments);
    planned.fewLanes = fewLanesOf(planned);
  }

  const emulated::DecodedFunction& kernel_;
  const emulated::Analysis& analysis_;
  const Facts facts_;
  Plan plan_;
  Bridge bridge_;
  BlockIndex block_ = 0;
};

}  // namespace

PlannedKernel planKernel(const emulated::DecodedFunction& kernel,
                         std::span<const Shape> ofHoistedRows) {
  return Planner(kernel, ofHoistedRows).run();
}

}  // namespace ocelot::jit
