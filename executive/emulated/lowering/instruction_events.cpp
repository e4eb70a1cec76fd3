#include "executive/emulated/lowering/instruction_events.h"

#include <fmt/core.h>

#include <algorithm>

#include "executive/emulated/handlers/probes.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/instruction_events.h"
#include "support/diagnostics.h"

namespace ocelot::emulated {
namespace {

struct Shown {
  std::string_view name;
  Width width;
};

std::uint64_t valueOf(const Lanes& lanes, unsigned index, Width width, unsigned lane) {
  if (width == Width::Predicate) return hasLane(lanes.predicate(index), lane) ? 1 : 0;
  return width == Width::Word ? lanes.source<std::uint32_t>(index)[lane]
                              : lanes.source<std::uint64_t>(index)[lane];
}

void appendEvent(Lowerer& in, const Values& registers,
                 void (Generator::*callback)(const InstructionEvent&)) {
  std::vector<Shown> shown;
  for (const Value value : registers) {
    shown.push_back({in.function().body().registers[static_cast<std::size_t>(value)].name,
                     in.function().code()[value].width});
  }
  in.effect({}, registers, [shown, callback](Lanes& lanes) {
    std::vector<std::array<std::uint64_t, kWarpSize>> rows(shown.size());
    std::vector<RegisterValues> values;
    for (unsigned i = 0; i < shown.size(); ++i) {
      for (const unsigned lane : lanes.each())
        rows[i][lane] = valueOf(lanes, i, shown[i].width, lane);
      values.push_back({shown[i].name, rows[i]});
    }
    lanes.launch().hooks.emit(Events::Instructions, callback,
                              InstructionEvent{lanes.event(), values});
  });
}

void validate(const Probe& probe, const FunctionListing& listing) {
  const auto exists = [&](std::uint32_t index) { return index < listing.registers.size(); };
  if ((probe.instruction == Probe::kEntry || probe.instruction < listing.instructions.size()) &&
      probe.callback && probe.registers.size() <= Probe::kMostRegisters &&
      std::ranges::all_of(probe.registers, exists)) {
    return;
  }
  throw Error(fmt::format(
      "a generator's probe in {} needs a callback, one of its instructions, and at most {} of its "
      "registers",
      demangle(listing.name), Probe::kMostRegisters));
}

}  // namespace

InstructionEvents::InstructionEvents(FunctionLowering& function, const Origin& first,
                                     const Rewriting& rewriting)
    : function_(function),
      wantsEach_(overlap(function.linker().watchedEvents(), Events::Instructions)) {
  const Events watched = function.linker().watchedEvents();
  if (overlap(watched, Events::Runs)) addRunProbes(first.listing());
  if (overlap(watched, Events::Functions)) askGenerators(first);
  // The entry wraps round to 0.
  std::ranges::stable_sort(probes_, {}, [](const Probe& probe) { return probe.instruction + 1; });
  std::ranges::reverse(probes_);

  if (!wantsEach_) return;
  const FunctionListing& listing = first.listing();
  fusedAway_.resize(listing.registers.size());
  for (std::uint32_t i = 0; i < listing.instructions.size(); ++i) {
    if (!rewriting.of(i).empty()) continue;
    for (const std::uint32_t index : listing.instructions[i].writes) fusedAway_[index] = true;
  }
}

void InstructionEvents::addRunProbes(const FunctionListing& listing) {
  const std::span<const ListedInstruction> all = listing.instructions;
  for (std::uint32_t begin = 0; begin < all.size(); begin = all[begin].runEnd) {
    const auto run = all.subspan(begin, all[begin].runEnd - begin);
    probes_.push_back({begin, [run, hooks = function_.linker().hooks()](const ProbeEvent& event) {
                         hooks->emit(Events::Runs, &Generator::run, RunEvent{event, run});
                       }});
  }
}

void InstructionEvents::askGenerators(const Origin& first) {
  std::vector<StepCallback> steppers;
  function_.linker().hooks()->emit(
      Events::Functions, &Generator::function,
      FunctionEvent{first.listing(), probes_, steppers, function_.source().module.text()});
  for (const Probe& probe : probes_) validate(probe, first.listing());
  if (!steppers.empty()) stepped_ = &appendSteppedEntry(function_, first, std::move(steppers));
}

void InstructionEvents::addProbes(std::uint32_t instruction, const Origin& origin) {
  if (isStepped() && instruction != Probe::kEntry) appendStepEvent(function_, *stepped_, origin);
  for (; !probes_.empty() && probes_.back().instruction == instruction; probes_.pop_back()) {
    Step& step = function_.code().steps.emplace_back();
    step.origin = &origin;
    std::vector<Width> widths;
    for (const std::uint32_t index : probes_.back().registers) {
      step.sources.push_back(Value{index});
      widths.push_back(function_.code()[Value{index}].width);
    }
    makeProbeStep(step, function_.newExtra(), std::move(probes_.back()), std::move(widths));
  }
}

Values InstructionEvents::computedOf(const std::vector<std::uint32_t>& registers) const {
  Values values;
  for (const std::uint32_t index : registers) {
    if (!fusedAway_[index]) values.push_back(Value{index});
  }
  return values;
}

void InstructionEvents::surround(Lowerer& in, const Origin& origin, std::size_t firstStep) const {
  if (!wantsEach_) return;
  const ListedInstruction& listed = origin.listing().instructions[origin.index()];
  std::vector<Step>& steps = function_.code().steps;
  // Lanes that branch or return do not come by the end of the instruction.
  const Opcode opcode = in.opcode();
  const bool leaves = opcode == Opcode::Bra || opcode == Opcode::Brx || opcode == Opcode::Ret ||
                      opcode == Opcode::Exit;
  std::vector<std::uint32_t> reads = listed.reads;
  if (opcode == Opcode::Bra && listed.guard) reads.push_back(listed.guard->index);
  const std::size_t end = steps.size();
  appendEvent(in, computedOf(reads), &Generator::beforeInstruction);
  appendEvent(in, computedOf(listed.writes), &Generator::afterInstruction);
  std::rotate(steps.data() + firstStep, steps.data() + end, steps.data() + end + (leaves ? 2 : 1));
}

}  // namespace ocelot::emulated
