#include "executive/recording/atomic_order.h"

#include <algorithm>

#include "ptx/function.h"

namespace ocelot::executive {
namespace {

using ptx::Instruction;
using ptx::Opcode;
using ptx::Operand;

bool names(const Operand& operand, std::uint32_t index) {
  return (operand.kind == Operand::Kind::Register && operand.index == index) ||
         std::ranges::any_of(operand.elements, [index](auto& part) { return names(part, index); });
}

bool isRead(const ptx::Body& body, const Operand& result) {
  if (result.kind != Operand::Kind::Register) return result.kind != Operand::Kind::Sink;
  return std::ranges::any_of(body.instructions, [&](const Instruction& instruction) {
    return std::ranges::any_of(instruction.operands, [&](const Operand& operand) {
      return &operand != &result && names(operand, result.index);
    });
  });
}

bool dependsOnOrder(const ptx::Modifier& modifier) {
  return modifier.name == "exch" || modifier.name == "cas" ||
         (modifier.type && isFloat(*modifier.type));
}

}  // namespace

bool hasOrderedAtomics(const ptx::Body& body) {
  return std::ranges::any_of(body.instructions, [&](const Instruction& instruction) {
    const bool returns = instruction.opcode == Opcode::Atom;
    if (!returns && instruction.opcode != Opcode::Red) return false;
    const auto isShared = [](auto& modifier) { return modifier.name.starts_with("shared"); };
    if (std::ranges::any_of(instruction.modifiers, isShared)) return false;
    return std::ranges::any_of(instruction.modifiers, dependsOnOrder) ||
           (returns && isRead(body, instruction.operands.front()));
  });
}

}  // namespace ocelot::executive
