#include <algorithm>

#include "executive/emulated/lowering/function_lowering.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/instruction_events.h"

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

}  // namespace

void addInstructionEvents(Lowerer& in, std::size_t firstStep) {
  std::vector<Step>& steps = in.function().code().steps;
  const auto collect = [&](Values Step::* operands) {
    Values found;
    for (const Step& step : std::span(steps).subspan(firstStep)) {
      for (const Value value : step.*operands) {
        const bool isRegister =
            static_cast<std::size_t>(value) < in.function().body().registers.size();
        if (isRegister && std::ranges::find(found, value) == found.end()) found.push_back(value);
      }
    }
    return found;
  };
  const Values read = collect(&Step::sources), written = collect(&Step::results);
  // Lanes that branch or return do not come by the end of the instruction.
  const Opcode opcode = in.opcode();
  const bool leaves = opcode == Opcode::Bra || opcode == Opcode::Brx || opcode == Opcode::Ret ||
                      opcode == Opcode::Exit;
  const std::size_t end = steps.size();
  appendEvent(in, read, &Generator::beforeInstruction);
  appendEvent(in, written, &Generator::afterInstruction);
  std::rotate(steps.data() + firstStep, steps.data() + end, steps.data() + end + (leaves ? 2 : 1));
}

}  // namespace ocelot::emulated
