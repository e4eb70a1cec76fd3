#include "ptx/base_objects.h"

#include <algorithm>

namespace ocelot::ptx {
namespace {

// Compilers define most registers before they use them, so a few passes settle everything.
constexpr unsigned kMostPasses = 32;

bool hasOnlyWideIntegers(const Instruction& instruction) {
  return std::ranges::all_of(instruction.modifiers, [](const Modifier& modifier) {
    if (!modifier.type) return modifier.name == "lo" || modifier.name == "wide";
    return !isFloat(*modifier.type) && bitsOf(*modifier.type) >= 32;
  });
}

}  // namespace

BaseObjects::BaseObjects(const Body& body) : body_(body), registers_(body.registers.size()) {
  findLocalArrays();
  for (const std::uint32_t index : body.signatureRegisters)
    registers_[index] = {Source::Kind::Plain};
  for (unsigned pass = 0; pass < kMostPasses; ++pass) {
    bool changed = false;
    for (const Instruction& instruction : body.instructions) {
      if (writesFirstOperand(instruction))
        changed |= assign(instruction.operands[0], resultOf(instruction));
    }
    if (!changed) return;
  }
  std::ranges::fill(registers_, Source{Source::Kind::Mixed});
}

std::optional<BaseObject> BaseObjects::of(const Operand& address) const {
  const Source source = sourceOf(address.elements.front());
  const bool known = source.kind == Source::Kind::Pointer || source.kind == Source::Kind::Candidate;
  return known ? std::optional(source.object) : std::nullopt;
}

BaseObjects::Source BaseObjects::either(const Source& a, const Source& b) {
  using enum Source::Kind;
  if (a.kind == Unset || b.kind == Unset) return a.kind == Unset ? b : a;
  if (a.kind == Mixed || b.kind == Mixed) return {Mixed};
  if (a == b) return a;
  if (a.kind >= Number || b.kind >= Number || a.object != b.object) return {Plain};
  return a.kind == Pointer ? a : b;
}

BaseObjects::Source BaseObjects::sum(const Source& a, const Source& b) {
  using enum Source::Kind;
  if (a.kind == Unset || b.kind == Unset) return {};
  if (a.kind == Mixed || b.kind == Mixed || (a.kind == Pointer && b.kind == Pointer))
    return {Mixed};
  if (a.kind == Number || b.kind == Number) return a.kind == Number ? b : a;
  if (a.kind == b.kind) return {Plain};
  return a.kind == Pointer || b.kind == Plain ? a : b;
}

BaseObjects::Source BaseObjects::difference(const Source& a, const Source& b) {
  using enum Source::Kind;
  if (a.kind == Unset || b.kind == Unset) return {};
  if (b.kind == Number ||
      (a.kind == Pointer && b.kind == Candidate && a.object.kind != BaseObject::Kind::Argument))
    return a;
  if (a.kind == Pointer && a == b) return {Number};
  return {a.kind >= Number && a.kind != Mixed && b.kind == Plain ? Plain : Mixed};
}

// LLVM puts all local arrays into one variable, and takes each one's address as `%SP + start`.
void BaseObjects::findLocalArrays() {
  const auto depot = std::ranges::find_if(body_.variables, [](const Variable& variable) {
    return variable.space == Space::Local && variable.name.starts_with("__local_depot");
  });
  if (depot == body_.variables.end()) return;
  depot_ = static_cast<std::uint32_t>(depot - body_.variables.begin());
  std::vector<std::uint64_t> starts{depot->size};
  for (const Instruction& instruction : body_.instructions) {
    if (const auto array = localArrayMadeBy(instruction)) starts.push_back(array->offset);
  }
  std::ranges::sort(starts);
  arrayStarts_ = std::move(starts);
}

std::optional<BaseObject> BaseObjects::localArrayMadeBy(const Instruction& instruction) const {
  if (!depot_ || instruction.opcode != Opcode::Add || instruction.operands.size() != 3 ||
      !hasModifier(instruction, "u64"))
    return std::nullopt;
  const Operand &frame = instruction.operands[1], &start = instruction.operands[2];
  if (frame.kind != Operand::Kind::Register || start.kind != Operand::Kind::Integer ||
      start.bits >= body_.variables[*depot_].size)
    return std::nullopt;
  const std::string& name = body_.registers[frame.index].name;
  if (name != "%SP" && name != "%SPL") return std::nullopt;
  const auto end = std::ranges::upper_bound(arrayStarts_, start.bits);
  return BaseObject{BaseObject::Kind::LocalArray, *depot_, start.bits,
                    end != arrayStarts_.end() ? *end - start.bits : 0};
}

BaseObjects::Source BaseObjects::sourceOf(const Operand& operand) const {
  using enum Source::Kind;
  switch (operand.kind) {
    case Operand::Kind::Register: return registers_[operand.index];
    case Operand::Kind::Variable: return {Pointer, {BaseObject::Kind::Variable, operand.index}};
    case Operand::Kind::Symbol: return {Pointer, {BaseObject::Kind::Symbol, operand.index}};
    default: return {Number};
  }
}

BaseObjects::Source BaseObjects::loaded(const Instruction& instruction) const {
  const auto isWide = [](const Modifier& modifier) {
    return modifier.type && bitsOf(*modifier.type) == 64 && !isFloat(*modifier.type);
  };
  if (std::ranges::none_of(instruction.modifiers, isWide)) return {Source::Kind::Number};
  const Operand& address = instruction.operands.back();
  if (address.kind != Operand::Kind::Address ||
      instruction.operands[0].kind != Operand::Kind::Register)
    return {Source::Kind::Plain};
  const Operand& base = address.elements.front();
  if (base.kind != Operand::Kind::Variable || base.index >= body_.kernelParameters ||
      !base.elements.empty())
    return {Source::Kind::Plain};
  return {Source::Kind::Candidate, {BaseObject::Kind::Argument, base.index, address.bits}};
}

// The result of any other operation on the operands before `operandEnd`.
BaseObjects::Source BaseObjects::computed(const Instruction& instruction,
                                          std::size_t operandEnd) const {
  using enum Source::Kind;
  const auto hasPointer = [&](const Operand& operand) {
    const Source::Kind kind = sourceOf(operand).kind;
    return kind == Pointer || kind == Mixed;
  };
  for (std::size_t i = 1; i < operandEnd; ++i) {
    const Operand& operand = instruction.operands[i];
    if (hasPointer(operand) || (operand.kind == Operand::Kind::Vector &&
                                std::ranges::any_of(operand.elements, hasPointer)))
      return {Mixed};
  }
  return {Number};
}

BaseObjects::Source BaseObjects::resultOf(const Instruction& instruction) const {
  using enum Source::Kind;
  const std::vector<Operand>& operands = instruction.operands;
  const std::size_t count = operands.size();
  const auto source = [&](std::size_t index) { return sourceOf(operands[index]); };
  if (instruction.opcode == Opcode::Ld) return loaded(instruction);
  if (instruction.opcode == Opcode::Cvta && count == 2) {
    const Source converted = source(1);
    return converted.kind == Candidate ? Source{Pointer, converted.object} : converted;
  }
  if (const auto array = localArrayMadeBy(instruction)) return {Pointer, *array};
  if (count < 2 || operands[0].kind != Operand::Kind::Register ||
      operands[1].kind == Operand::Kind::Vector || !hasOnlyWideIntegers(instruction))
    return computed(instruction, count);

  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::Mov || (opcode == Opcode::Cvt && source(1).kind != Candidate))
    return source(1);
  if (opcode == Opcode::Add && count == 3) return sum(source(1), source(2));
  if (opcode == Opcode::Sub && count == 3) return difference(source(1), source(2));
  if (opcode == Opcode::Neg) return difference({Number}, source(1));
  if (opcode == Opcode::Mad && count == 4) return sum(computed(instruction, 3), source(3));
  if (opcode == Opcode::Selp && count == 4) return either(source(1), source(2));
  return computed(instruction, count);
}

bool BaseObjects::assign(const Operand& result, const Source& source) {
  bool changed = false;
  for (const Operand& element : result.elements) changed |= assign(element, source);
  if (result.kind != Operand::Kind::Register) return changed;
  Source& known = registers_[result.index];
  const Source joined = either(known, source);
  changed |= joined != known;
  known = joined;
  return changed;
}

}  // namespace ocelot::ptx
