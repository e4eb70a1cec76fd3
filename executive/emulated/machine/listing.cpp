#include "executive/emulated/machine/listing.h"

#include <algorithm>

namespace ocelot::emulated {
namespace {

using Kind = ListedOperand::Kind;
using ptx::Opcode;

MemorySpace spaceOf(ptx::Space space) {
  switch (space) {
    case ptx::Space::Global: return MemorySpace::Global;
    case ptx::Space::Shared: return MemorySpace::Shared;
    case ptx::Space::Local: return MemorySpace::Local;
    case ptx::Space::Const: return MemorySpace::Constant;
    default: return MemorySpace::Parameter;
  }
}

ListedOperand listRegister(const ptx::Body& body, std::uint32_t index, bool negated = false) {
  return {Kind::Register, negated, index, 0, body.registers[index].name};
}

ListedOperand listLabel(const ptx::Body& body, std::uint32_t index) {
  const ptx::Label& label = body.labels[index];
  return {.kind = Kind::Label, .index = label.instruction, .name = label.name};
}

ListedOperand listOperand(const ptx::Body& body, const ptx::Operand& operand) {
  ListedOperand listed{.negated = operand.negated, .value = operand.bits};
  const auto become = [&](Kind kind, std::string_view name = {}) {
    listed.kind = kind;
    listed.name = name;
  };
  switch (operand.kind) {
    using enum ptx::Operand::Kind;
    case Register: become(Kind::Register, body.registers[listed.index = operand.index].name); break;
    case Variable: become(Kind::Variable, body.variables[listed.index = operand.index].name); break;
    case Special: become(Kind::Special, operand.suffix); break;
    case Symbol: become(Kind::Symbol, body.symbols[operand.index]); break;
    case Integer: become(Kind::Integer); break;
    case Single: become(Kind::Single); break;
    case Double: become(Kind::Double); break;
    case Sink: become(Kind::Sink); break;
    case Address: become(Kind::Address); break;
    case Vector: become(Kind::Vector); break;
    case Pair: become(Kind::Pair); break;
    case List: become(Kind::List); break;
    case Label: return listLabel(body, operand.index);
    case Table:
      become(Kind::List, body.tables[operand.index].name);
      for (const std::uint32_t label : body.tables[operand.index].labels)
        listed.elements.push_back(listLabel(body, label));
      break;
  }
  for (const ptx::Operand& element : operand.elements)
    listed.elements.push_back(listOperand(body, element));
  return listed;
}

void collectRegisters(const ListedOperand& operand, std::vector<std::uint32_t>& registers) {
  if (operand.kind == Kind::Register && std::ranges::count(registers, operand.index) == 0)
    registers.push_back(operand.index);
  for (const ListedOperand& element : operand.elements) collectRegisters(element, registers);
}

ListedInstruction listInstruction(const ptx::Body& body, const ptx::Instruction& instruction) {
  ListedInstruction listed{.opcode = ptx::nameOf(instruction.opcode)};
  for (const ptx::Modifier& modifier : instruction.modifiers)
    listed.modifiers.push_back(modifier.name);
  if (instruction.guard != ptx::Instruction::kNone)
    listed.guard = listRegister(body, instruction.guard, instruction.guardNegated);
  for (const ptx::Operand& operand : instruction.operands) {
    const bool isResult = listed.operands.empty() && ptx::writesFirstOperand(instruction);
    const ListedOperand& added = listed.operands.emplace_back(listOperand(body, operand));
    if (isResult) collectRegisters(added, listed.writes);
    if (!isResult || instruction.opcode == Opcode::Wgmma) collectRegisters(added, listed.reads);
  }
  return listed;
}

bool endsRun(const ptx::Instruction& instruction) {
  using enum Opcode;
  constexpr std::array kLeaveOrWait{Bra, Brx, Call, Ret, Exit, Trap, Brkpt, Bar, Barrier};
  return instruction.guard != ptx::Instruction::kNone ||
         std::ranges::count(kLeaveOrWait, instruction.opcode) != 0 ||
         ptx::hasModifier(instruction, "sync") || ptx::hasModifier(instruction, "aligned");
}

void markTargets(const ListedOperand& operand, std::vector<bool>& labelled) {
  if (operand.kind == Kind::Label) labelled[operand.index] = true;
  for (const ListedOperand& element : operand.elements) markTargets(element, labelled);
}

void markRuns(const ptx::Body& body, std::vector<ListedInstruction>& instructions) {
  // Debug information has labels of its own, to which nothing branches.
  std::vector<bool> labelled(instructions.size() + 1);
  for (const ListedInstruction& instruction : instructions) {
    for (const ListedOperand& operand : instruction.operands) markTargets(operand, labelled);
  }
  for (std::uint32_t begin = 0, end = 1; end <= instructions.size(); ++end) {
    if (!labelled[end] && !endsRun(body.instructions[end - 1])) continue;
    for (std::uint32_t i = begin; i < end; ++i) {
      instructions[i].runBegin = begin;
      instructions[i].runEnd = end;
    }
    begin = end;
  }
}

void listSignature(const FunctionSource& source, FunctionListing& listing) {
  const ptx::Signature& signature = source.declaration().signature;
  auto next = source.body.signatureRegisters.begin();
  for (std::uint32_t i = 0; i < signature.results.size() + signature.parameters.size(); ++i) {
    const ptx::Variable& variable = source.body.variables[i];
    ListedOperand operand{.kind = Kind::Variable, .index = i, .name = variable.name};
    if (variable.space == ptx::Space::Reg) {
      operand = {.kind = Kind::Vector};
      for (unsigned element = 0; element < variable.vectorLength; ++element)
        operand.elements.push_back(listRegister(source.body, *next++));
    }
    (i < signature.results.size() ? listing.results : listing.parameters).push_back(operand);
  }
}

}  // namespace

const FunctionListing& LazyListing::get() {
  std::call_once(once_, [this] {
    const FunctionSource& source = *function_.source;
    const ptx::Body& body = source.body;
    listing_.name = source.declaration().name;
    listing_.isKernel = source.declaration().isKernel;
    for (const ptx::Register& declared : std::span(body.registers).first(registerCount_))
      listing_.registers.push_back({declared.name, ptx::bitsOf(declared.type)});
    for (const ptx::Variable& variable : body.variables)
      listing_.variables.push_back({variable.name, spaceOf(variable.space), variable.size});
    listSignature(source, listing_);
    for (std::size_t i = 0; i < body.instructions.size(); ++i) {
      listing_.instructions.push_back(listInstruction(body, body.instructions[i]));
      listing_.instructions.back().info = &function_.origins[i];
    }
    markRuns(body, listing_.instructions);
  });
  return listing_;
}

const FunctionListing& Origin::listing() const { return source_.listing->get(); }

}  // namespace ocelot::emulated
