#include "executive/llvm/plan/facts.h"

#include <algorithm>

namespace ocelot::jit {
namespace {

using emulated::AddressSpace;
using emulated::BasicBlock;
using emulated::BlockIndex;
using emulated::Meaning;
using emulated::Width;

// Larger ones are seldom addresses, and often wrap round.
constexpr std::int64_t kLargestStride = 1 << 16;

std::optional<std::int64_t> strideOfProduct(const Operand& a, const Operand& b) {
  if (a.shape.stride == 0 && b.shape.stride == 0) return 0;
  const Operand &factor = a.constant ? a : b, &other = a.constant ? b : a;
  if (!factor.constant || *factor.constant < -kLargestStride || *factor.constant > kLargestStride) {
    return std::nullopt;
  }
  return *factor.constant * other.shape.stride;
}

std::optional<std::int64_t> strideOf(Rule rule, std::span<const Operand> operands) {
  const auto stride = [&](std::size_t i) -> std::int64_t {
    return i < operands.size() ? operands[i].shape.stride : 0;
  };
  if (stride(0) == 0 && stride(1) == 0 && stride(2) == 0) return 0;
  switch (rule) {
    case Rule::Sum: return stride(0) + stride(1);
    case Rule::Difference: return stride(0) - stride(1);
    case Rule::Product: {
      const auto product = strideOfProduct(operands[0], operands[1]);
      return product ? std::optional(*product + stride(2)) : std::nullopt;
    }
    case Rule::ShiftLeft: {
      const auto places = operands[1].constant;
      if (!places || *places < 0 || *places > 16) return std::nullopt;
      return stride(0) * (1 << *places);
    }
    case Rule::SignedWidening:
    case Rule::UnsignedWidening:
      if (operands.size() == 1) return stride(0);
      if (stride(1) != 0 || operands[1].constant.value_or(-1) < 0) return std::nullopt;
      return strideOfProduct(operands[0], operands[1]);
    default: return std::nullopt;
  }
}

bool isCompiledAccess(const Step& step) {
  const emulated::MemoryOperation& memory = step.memory;
  if (step.polls || memory.withinFrame || memory.shape.space == AddressSpace::Parameter)
    return false;
  if (step.meaning == Meaning::AtomicAdd) return memory.shape.space == AddressSpace::Shared;
  return memory.plainElementBytes != 0 || step.meaning == Meaning::SignedLoad;
}

}  // namespace

Shape shapeOfResult(Rule rule, std::span<const Operand> operands) {
  std::uint8_t span = kWarpSize;
  for (const Operand& operand : operands) span = std::min(span, operand.shape.span);
  const auto stride = span > 1 ? strideOf(rule, operands) : std::nullopt;
  if (!stride || std::abs(*stride) > kLargestStride) return kIrregular;
  return {span, static_cast<std::int32_t>(*stride)};
}

std::vector<Value> hoistedRows(const emulated::Analysis& analysis) {
  const emulated::FlowGraph& graph = analysis.graph;
  std::vector<bool> listed(graph.values.size());
  std::vector<Value> rows;
  for (const BasicBlock& block : std::span(graph.blocks).subspan(1)) {
    for (const Step& step : block.steps) {
      for (const Value value : step.sources) {
        const emulated::ValueInfo& info = graph[value];
        if (!info.hoisted || !info.varying || info.width == Width::Predicate ||
            listed[indexOf(value)])
          continue;
        listed[indexOf(value)] = true;
        rows.push_back(value);
      }
    }
  }
  return rows;
}

Facts::Facts(const emulated::Analysis& analysis, std::span<const Shape> ofHoistedRows)
    : analysis_(analysis), graph_(analysis.graph), liveness_(graph_) {
  chooseFloatMode();
  findConstants();
  findShapes(ofHoistedRows, false);
  likelyShapes_ = std::exchange(shapes_, {});
  findShapes(ofHoistedRows, true);
  findShownNans();
}

void Facts::chooseFloatMode() {
  std::vector<std::pair<emulated::FloatMode, unsigned>> counts{{{}, 0}};
  for (const BasicBlock& block : std::span(graph_.blocks).subspan(1)) {
    for (const Step& step : block.steps) {
      if (step.kind != Step::Kind::Compute || !step.floatMode) continue;
      auto known = std::ranges::find(counts, *step.floatMode, &decltype(counts)::value_type::first);
      if (known == counts.end()) known = counts.insert(known, {*step.floatMode, 0});
      ++known->second;
    }
  }
  floatMode_ = std::ranges::max(counts, {}, &decltype(counts)::value_type::second).first;
}

bool Facts::isCompiled(const Step& step) const {
  if (step.kind == Step::Kind::Memory) return isCompiledAccess(step);
  if (step.kind == Step::Kind::Collective) return step.meaning == Meaning::Shuffle;
  if (step.kind != Step::Kind::Compute || (step.floatMode && *step.floatMode != floatMode_))
    return false;
  return step.meaning == Meaning::Move || step.meaning == Meaning::PredicateLogic ||
         step.meaning == Meaning::BlockIndex || findMeaning(step.function) != nullptr;
}

bool Facts::othersNeed(BlockIndex block, Value value) const {
  return std::ranges::any_of(graph_.blocks[block].frontier, [&](BlockIndex waiting) {
    return graph_[value].inPlace || liveness_.isLiveInto(waiting, value);
  });
}

Place Facts::placeOf(Value value) const {
  const emulated::ValueInfo& info = graph_[value];
  constexpr std::array kBits{Bits::One, Bits::Word, Bits::Double};
  return {analysis_.slots[indexOf(value)], kBits[static_cast<std::size_t>(info.width)],
          *shapes_[indexOf(value)], !info.varying, info.hoisted};
}

void Facts::findConstants() {
  for (const emulated::ValueInfo& info : graph_.values) {
    constants_.push_back(info.isConstant ? std::optional(info.bits) : std::nullopt);
  }
  for (const Step& step : graph_.blocks[0].steps) {
    if (step.meaning == Meaning::Move)
      constants_[indexOf(step.results[0])] = constantOf(step.sources[0]);
  }
}

void Facts::findShapes(std::span<const Shape> ofHoistedRows, bool lanesPart) {
  for (const emulated::ValueInfo& info : graph_.values) {
    const bool isOpen = !info.hoisted && !info.inPlace && info.width != Width::Predicate;
    shapes_.push_back(!info.varying ? kUniform : isOpen ? std::optional<Shape>() : kIrregular);
  }
  auto observed = ofHoistedRows.begin();
  for (const Value row : hoistedRows(analysis_)) shapes_[indexOf(row)] = *observed++;

  // A value has the best shape until a step shows otherwise; one that no step sets has none.
  for (int pass = 0; pass < 2; ++pass) {
    for (bool changed = true; changed;) {
      changed = false;
      for (BlockIndex block = 1; block < graph_.blocks.size(); ++block)
        changed |= refineShapes(block, lanesPart);
    }
    for (std::optional<Shape>& shape : shapes_) shape = shape.value_or(kIrregular);
  }
}

bool Facts::refineShapes(BlockIndex block, bool lanesPart) {
  bool changed = false;
  for (const Step& step : graph_.blocks[block].steps) {
    const std::optional<Shape> made = shapeOf(step);
    for (const Value value : step.results) {
      std::optional<Shape>& shape = shapes_[indexOf(value)];
      if (!made || !graph_[value].varying || shape == kIrregular) continue;
      const Shape refined =
          lanesPart && othersNeed(block, value) ? kIrregular : common(*made, shape.value_or(*made));
      changed |= std::exchange(shape, refined) != refined;
    }
  }
  return changed;
}

std::optional<Shape> Facts::shapeOf(const Step& step) const {
  if (step.kind == Step::Kind::Collective || !isCompiled(step)) return kIrregular;
  boost::container::small_vector<Operand, 4> operands;
  for (const Value value : step.sources) {
    if (!shapes_[indexOf(value)]) return std::nullopt;
    const auto bits = constantOf(value);
    Operand& operand = operands.emplace_back(Operand{*shapes_[indexOf(value)]});
    if (bits)
      operand.constant = graph_[value].width == Width::Double ? static_cast<std::int64_t>(*bits)
                                                              : static_cast<std::int32_t>(*bits);
  }
  if (step.meaning == Meaning::Move) return operands[0].shape;
  if (step.kind == Step::Kind::Memory && step.perThread) return kIrregular;
  const KnownMeaning* const meaning = findMeaning(step.function);
  return shapeOfResult(meaning != nullptr ? meaning->rule : Rule::None,
                       {operands.data(), operands.size()});
}

// Single precision has one NaN for all results. Making it costs as much as the arithmetic, so that
// is left out where only more arithmetic follows.
void Facts::findShownNans() {
  for (const emulated::ValueInfo& info : graph_.values) nanShows_.push_back(info.inPlace);
  for (bool changed = true; changed;) {
    changed = false;
    for (auto block = graph_.blocks.rbegin(); block != graph_.blocks.rend(); ++block) {
      for (auto step = block->steps.rbegin(); step != block->steps.rend(); ++step) {
        const KnownMeaning* const meaning = findMeaning(step->function);
        if (meaning != nullptr && meaning->ignoresNans) continue;
        const bool copies =
            step->meaning == Meaning::Move || (meaning != nullptr && meaning->rule == Rule::Choice);
        if (copies && !nanShows(step->results[0])) continue;
        for (const Value value : step->sources) {
          changed |= !nanShows(value);
          nanShows_[indexOf(value)] = true;
        }
      }
    }
  }
}

}  // namespace ocelot::jit
