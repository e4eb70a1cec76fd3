// The Lowerer's making of steps.
#include "executive/emulated/lowering/lowerer.h"

#include <fmt/core.h>

#include <algorithm>

#include "executive/emulated/lowering/function_lowering.h"

namespace ocelot::emulated {
namespace {

constexpr std::size_t kMostModifiersOrOperands = 63;

bool contains(const Values& values, Value value) {
  return std::ranges::find(values, value) != values.end();
}

}  // namespace

Lowerer::Lowerer(FunctionLowering& function, const ptx::Instruction& instruction,
                 const Origin& origin)
    : function_(function),
      instruction_(instruction),
      origin_(origin),
      firstStep_(function.code().steps.size()),
      operandCount_(instruction.operands.size()) {
  if (std::max(instruction.modifiers.size(), operandCount_) > kMostModifiersOrOperands) {
    refuse("it has too many modifiers or operands");
  }
}

const ptx::Header& Lowerer::header() const { return function_.source().module.header(); }

void Lowerer::refuse(std::string_view why) const {
  throw Error(fmt::format("{}: {}", origin_.describe(), why));
}

Value Lowerer::constant(std::uint64_t bits, Width width) { return function_.constant(bits, width); }

std::optional<std::uint64_t> Lowerer::constantOf(Value value) const {
  const ValueInfo& info = function_.code()[value];
  return info.isConstant ? std::optional(info.bits) : std::nullopt;
}

Value Lowerer::temporary(Width width) { return function_.code().add({width}); }

Value Lowerer::carry() { return function_.carry(); }

Step& Lowerer::append(Step step) {
  step.origin = &origin_;
  return function_.code().steps.emplace_back(std::move(step));
}

OpExtra& Lowerer::extraOf(Step& step) {
  if (step.extra == nullptr) step.extra = &function_.newExtra();
  return *step.extra;
}

void Lowerer::checkWidths(std::span<const Width> widths, Value result,
                          const Values& sources) const {
  const LoweredFunction& code = function_.code();
  bool agree = widths.size() == sources.size() + 1 && code[result].width == widths[0];
  for (std::size_t i = 0; agree && i < sources.size(); ++i) {
    agree = code[sources[i]].width == widths[i + 1];
  }
  if (!agree) refuse("the sizes of its operands do not suit its types");
}

Step& Lowerer::computeStep(Selector select, std::span<const Width> widths, bool usesFloats,
                           Value result, Values sources) {
  checkWidths(widths, result, sources);
  Step& step = append(pureStep(select, result, std::move(sources)));
  if (usesFloats || floatMode_ != FloatMode{}) step.floatMode = floatMode_;
  return step;
}

Step& Lowerer::perLaneStep(std::span<const Width> widths, Value result, Values sources,
                           Effect function) {
  checkWidths(widths, result, sources);
  Step& step = effect({result}, std::move(sources), std::move(function));
  step.dependence = Dependence::Launch;
  step.perThread = false;
  return step;
}

Step& Lowerer::predicateLogic(MaskFunction function, Value result, Value a, Value b, Value c) {
  constexpr auto kPredicate = Width::Predicate;
  checkWidths(std::array{kPredicate, kPredicate, kPredicate, kPredicate}, result, {a, b, c});
  return append(predicateStep(function(0xf0, 0xcc, 0xaa) & 0xff, result, {a, b, c}));
}

void Lowerer::move(Value result, Value source) {
  const Width width = function_.code()[result].width;
  append(moveStep(width, result, resize(source, width, false)));
}

Step& Lowerer::effect(Values results, Values sources, Effect effect) {
  Step& step = append({.kind = Step::Kind::Effect,
                       .floatMode = floatMode_,
                       .results = std::move(results),
                       .sources = std::move(sources)});
  extraOf(step).effect = std::move(effect);
  return step;
}

Step& Lowerer::collective(Values results, Values sources, Value members, Effect function) {
  const bool wholeWarp = constantOf(members) == kAllLanes;
  Step& step = effect(std::move(results), std::move(sources), std::move(function));
  step.kind = Step::Kind::Collective;
  OpExtra& extra = *step.extra;
  for (const Values* values : {&step.results, &step.sources}) {
    for (const Value value : *values) extra.widths.push_back(function_.code()[value].width);
  }
  extra.rendezvous = ptx::nameOf(opcode());
  for (const ptx::Modifier& modifier : instruction_.modifiers) extra.rendezvous += modifier.name;
  if (!wholeWarp) step.sources.push_back(members);
  return step;
}

void Lowerer::waitUntil(Values sources, std::function<LaneMask(Lanes&)> test) {
  const std::uint32_t again = function_.newLabel();
  const Value done = temporary(Width::Predicate);
  append({.kind = Step::Kind::Label, .label = again});
  effect({done}, std::move(sources), [test = std::move(test)](Lanes& lanes) {
    lanes.setPredicate(0, test(lanes));
  }).polls = true;
  append({.kind = Step::Kind::Branch, .negated = true, .label = again, .sources = {done}});
}

Step& Lowerer::access(const AddressOperand& address, AccessKind kind, std::uint32_t bytes,
                      Values results, Values values, Transfer transfer) {
  const bool fits = address.offset == static_cast<std::int32_t>(address.offset);
  values.push_back(fits ? address.base : offsetBy(address.base, address.offset));
  Step step{
      .kind = Step::Kind::Memory, .results = std::move(results), .sources = std::move(values)};
  step.immediate = fits ? static_cast<std::int32_t>(address.offset) : 0;
  step.memory = {{address.space, kind, bytes}, transfer, address.withinFrame};
  if (kind == AccessKind::Atomic) step.floatMode = floatMode_;
  return append(std::move(step));
}

// Has the step that makes the temporary write the register itself, if no later step would notice.
void Lowerer::deliver(Value temporary, Value destination, bool isSigned) {
  LoweredFunction& code = function_.code();
  const Width width = code[destination].width;
  Step* maker = nullptr;
  bool direct = code[temporary].width == width;
  for (Step& step : std::span(code.steps).subspan(firstStep_)) {
    const bool makes = contains(step.results, temporary);
    const bool readsFirst = makes && maker == nullptr &&
                            (step.kind == Step::Kind::Compute || step.kind == Step::Kind::Memory) &&
                            step.results.size() == 1;
    if (makes && maker != nullptr) direct = false;
    if (makes) maker = &step;
    if (contains(step.sources, temporary) || contains(step.results, destination) ||
        step.kind == Step::Kind::Label ||
        (maker != nullptr && !readsFirst && contains(step.sources, destination))) {
      direct = false;
    }
  }
  if (direct && maker != nullptr) {
    *std::ranges::find(maker->results, temporary) = destination;
  } else {
    append(moveStep(width, destination, resize(temporary, width, isSigned)));
  }
}

void Lowerer::finish() {
  refuseLeftoverModifier();
  const std::uint64_t wanted = (std::uint64_t{1} << operandCount_) - 1;
  if ((wanted & ~usedOperands_) != 0) refuse("it has too many operands");
  floatMode_ = {};
  for (const PendingResult& pending : pending_) {
    deliver(pending.temporary, pending.destination, pending.isSigned);
  }
}

}  // namespace ocelot::emulated
