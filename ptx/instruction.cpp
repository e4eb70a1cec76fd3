#include "ptx/instruction.h"

#include <algorithm>

#include "ptx/syntax/opcode_table.h"

namespace ocelot::ptx {

std::string_view nameOf(Opcode opcode) { return syntax::rowOf(opcode).name; }

bool hasModifier(const Instruction& instruction, std::string_view name) {
  return std::ranges::find(instruction.modifiers, name, &Modifier::name) !=
         instruction.modifiers.end();
}

bool writesFirstOperand(const Instruction& instruction) {
  if (instruction.operands.empty() || instruction.operands[0].kind == Operand::Kind::Address) {
    return false;
  }
  const std::string_view when = syntax::rowOf(instruction.opcode).writes;
  return when == syntax::kAlways || (when != syntax::kNever && hasModifier(instruction, when));
}

}  // namespace ocelot::ptx
