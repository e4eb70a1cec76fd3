#include "ptx/branches.h"

#include <algorithm>

namespace ocelot::ptx {

std::vector<std::uint32_t> jumpTargets(const Body& body, const Instruction& instruction) {
  std::vector<std::uint32_t> targets;
  const auto add = [&](std::uint32_t label) { targets.push_back(body.labels[label].instruction); };
  for (const Operand& operand : instruction.operands) {
    if (operand.kind == Operand::Kind::Label) add(operand.index);
    if (operand.kind == Operand::Kind::Table) {
      std::ranges::for_each(body.tables[operand.index].labels, add);
    }
  }
  return targets;
}

bool leaves(const Instruction& instruction) {
  using enum Opcode;
  const Opcode opcode = instruction.opcode;
  return opcode == Bra || opcode == Brx || opcode == Ret || opcode == Exit || opcode == Trap;
}

bool fallsThrough(const Instruction& instruction) {
  return !leaves(instruction) || instruction.guard != Instruction::kNone;
}

}  // namespace ocelot::ptx
