#include "executive/emulated/stepping/stepped_function.h"

#include <memory>

#include "executive/emulated/lowering/function_lowering.h"
#include "executive/emulated/stepping/stepped_launch.h"

namespace ocelot::emulated {
namespace {

// The effect at a function's entry. All registers are its sources, so its op lists their slots.
struct Entry {
  std::shared_ptr<const SteppedFunction> function;

  void operator()(Lanes& lanes) const {
    for (unsigned index = 0; index < function->widths.size(); ++index) {
      switch (function->widths[index]) {
        case Width::Predicate: lanes.setPredicate(index, 0); break;
        case Width::Word: lanes.fill<std::uint32_t>(index, 0); break;
        case Width::Double: lanes.fill<std::uint64_t>(index, 0); break;
      }
    }
  }
};

[[gnu::noinline]] void runEffectOf(const Op* op, Warp& warp) {
  Lanes lanes(warp, *op, warp.active);
  op->detail->extra->effect(lanes);
}

// A return to the dispatcher would shorten the warp's slice, and so change the schedule.
const Op* runStepEvent(const Op* op, Warp& warp, std::byte* registers) {
  runEffectOf(op, warp);
  return runNext(op, warp, registers);
}

Step& append(FunctionLowering& function, const Origin& origin, Effect effect) {
  OpExtra& extra = function.newExtra();
  extra.effect = std::move(effect);
  return function.code().steps.emplace_back(
      Step{.floatMode = FloatMode{}, .extra = &extra, .origin = &origin});
}

}  // namespace

const SteppedFunction& appendSteppedEntry(FunctionLowering& function, const Origin& first,
                                          std::vector<StepCallback> callbacks) {
  const auto stepped = std::make_shared<SteppedFunction>(std::move(callbacks));
  Step& entry = append(function, first, Entry{stepped});
  for (std::uint32_t index = 0; index < function.body().registers.size(); ++index) {
    ValueInfo& value = function.code()[Value{index}];
    value.inPlace = true;
    stepped->widths.push_back(value.width);
    entry.sources.push_back(Value{index});
  }
  for (std::uint32_t index = 0; index < function.body().variables.size(); ++index)
    stepped->ranges.push_back(function.rangeOf(index));
  return *stepped;
}

void appendStepEvent(FunctionLowering& function, const SteppedFunction& stepped,
                     const Origin& origin) {
  Step& step = append(function, origin,
                      [&stepped](Lanes& lanes) { SteppedLaunch::announceStep(lanes, stepped); });
  step.kind = Step::Kind::Compute;
  step.select = [](unsigned, bool) -> Handler { return runStepEvent; };
}

SteppedCode steppedCodeOf(const DecodedFunction& function) {
  const Op* op = function.entry;
  while (op->detail->origin == nullptr && op != &function.ops.back()) ++op;
  const OpExtra* const extra = op->detail->extra;
  const Entry* const entry = extra != nullptr ? extra->effect.target<Entry>() : nullptr;
  return entry != nullptr ? SteppedCode{entry->function.get(), op->detail->slots} : SteppedCode{};
}

}  // namespace ocelot::emulated
