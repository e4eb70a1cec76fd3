#include "executive/emulated/lowering/object_binding.h"

#include <algorithm>

namespace ocelot::emulated {
namespace {

using Base = ptx::BaseObject::Kind;
using Kind = MemoryObject::Kind;

// Whether all that the instruction touches lies at its operands in brackets.
bool accessesItsOperands(Opcode opcode) {
  using enum Opcode;
  constexpr std::array kOpcodes{Ld, Ldu, St, Atom, Red, Ldmatrix, Stmatrix, Wmma, Mbarrier, Cp};
  return std::ranges::count(kOpcodes, opcode) != 0;
}

std::optional<MemoryObject> describe(Lowerer& in, const ptx::BaseObject& base) {
  FunctionLowering& function = in.function();
  if (base.kind == Base::Argument) {
    const std::uint64_t offset = function.rangeOf(base.index).offset + base.offset;
    return MemoryObject{Kind::Argument, offset};
  }
  if (base.kind == Base::LocalArray)
    return MemoryObject{Kind::Local, function.rangeOf(base.index).offset + base.offset, base.size};

  const Operand name{
      .kind = base.kind == Base::Symbol ? Operand::Kind::Symbol : Operand::Kind::Variable,
      .index = base.index};
  const ptx::Variable* variable = function.variableOf(in, name);
  if (variable == nullptr) return std::nullopt;
  switch (variable->space) {
    case ptx::Space::Local:
      if (base.kind == Base::Symbol) return std::nullopt;
      return MemoryObject{Kind::Local, function.rangeOf(base.index).offset, variable->size};
    case ptx::Space::Shared: {
      const auto offset = function.linker().placeShared(*variable);
      return offset ? MemoryObject{Kind::Shared, *offset, variable->size}
                    : MemoryObject{Kind::DynamicShared};
    }
    case ptx::Space::Global:
    case ptx::Space::Const:
      return MemoryObject{Kind::Global, in.constantOf(function.place(in, name).address).value(),
                          variable->size};
    default: return std::nullopt;
  }
}

ObjectIndices objectsOf(Lowerer& in, const ptx::BaseObjects& bases) {
  const ptx::Instruction& instruction = in.instruction();
  ObjectIndices indices;
  std::size_t addresses = 0;
  std::vector<ObjectIndex> shared;
  for (const Operand& operand : instruction.operands) {
    if (operand.kind != Operand::Kind::Address) continue;
    ++addresses;
    // One with coordinates names a tensor map, not the memory that is copied.
    const auto base = operand.elements.size() == 1 ? bases.of(operand) : std::nullopt;
    const auto object = base ? describe(in, *base) : std::nullopt;
    const auto index = object ? in.function().linker().indexOf(*object) : std::nullopt;
    if (!index) continue;
    if (object->kind == Kind::Local) {
      indices.local = *index;
    } else if (object->kind == Kind::Global || object->kind == Kind::Argument) {
      indices.global = *index;
    } else {
      shared.push_back(*index);
    }
  }
  const std::size_t globals = addresses > 1 && ptx::hasModifier(instruction, "global") ? 1 : 0;
  if (!shared.empty() && shared.size() == addresses - globals && shared.size() <= 2) {
    indices.shared = shared.front();
    indices.otherShared = shared.back();
  }
  return indices;
}

}  // namespace

void bindObjects(Lowerer& in, const ptx::BaseObjects& bases, std::size_t firstStep) {
  if (!accessesItsOperands(in.opcode())) return;
  const ObjectIndices indices = objectsOf(in, bases);
  for (Step& step : std::span(in.function().code().steps).subspan(firstStep))
    step.memory.objects = indices;
}

}  // namespace ocelot::emulated
