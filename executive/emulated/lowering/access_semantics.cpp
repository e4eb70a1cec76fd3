#include "executive/emulated/lowering/access_semantics.h"

#include <algorithm>

namespace ocelot::emulated {
namespace {

using ptx::Opcode;

// The names are those of consecutive values from `first` on.
template <class T>
T choose(const ptx::Instruction& instruction, std::initializer_list<std::string_view> names,
         T first, T otherwise) {
  for (const ptx::Modifier& modifier : instruction.modifiers) {
    const auto* const name = std::ranges::find(names, modifier.name);
    if (name != names.end()) return static_cast<T>(static_cast<int>(first) + name - names.begin());
  }
  return otherwise;
}

Completion completionOf(const ptx::Instruction& instruction) {
  if (instruction.opcode == Opcode::Wgmma) return Completion::MatrixGroup;
  if (hasModifier(instruction, "mbarrier::complete_tx::bytes")) return Completion::Mbarrier;
  if (instruction.opcode != Opcode::Cp) return Completion::Immediate;
  return hasModifier(instruction, "bulk") ? Completion::BulkGroup : Completion::CopyGroup;
}

AccessSemantics defaultsOf(const ptx::Instruction& instruction) {
  const auto has = [&](std::string_view name) { return hasModifier(instruction, name); };
  switch (instruction.opcode) {
    case Opcode::Atom:
    case Opcode::Red: return {MemoryOrder::Relaxed, Scope::Device};
    case Opcode::Sured: return {MemoryOrder::Relaxed};
    case Opcode::Cp: return {has("reduce") ? MemoryOrder::Relaxed : MemoryOrder::Weak};
    case Opcode::Fence: return {MemoryOrder::AcquireRelease};
    case Opcode::Membar: return {MemoryOrder::Sequential, Scope::Device};
    case Opcode::Mbarrier:
    case Opcode::Barrier:
      return {has("arrive") || has("arrive_drop") ? MemoryOrder::Release : MemoryOrder::Acquire};
    case Opcode::Ld:
    case Opcode::St:
      return {.order = has("volatile") ? MemoryOrder::Relaxed : MemoryOrder::Weak,
              .isVolatile = has("volatile"),
              .bypassesL1 = has("cg") || has("cv") || has("wt")};
    case Opcode::Ldmatrix:
    case Opcode::Stmatrix:
    case Opcode::Wmma:
    case Opcode::Wgmma: return {.byWholeWarp = true};
    default: return {};
  }
}

}  // namespace

AccessSemantics semanticsOf(const ptx::Instruction& instruction) {
  AccessSemantics semantics = defaultsOf(instruction);
  semantics.order = choose(instruction, {"relaxed", "acquire", "release", "acq_rel", "sc"},
                           MemoryOrder::Relaxed, semantics.order);
  semantics.scope =
      choose(instruction, {"cta", "cluster", "gpu", "sys"}, Scope::Block, semantics.scope);
  semantics.operation =
      choose(instruction, {"add", "inc", "dec", "min", "max", "and", "or", "xor", "exch", "cas"},
             AtomicOperation::Add, AtomicOperation::None);
  if (instruction.opcode == Opcode::Wgmma) semantics.operation = AtomicOperation::None;
  semantics.completion = completionOf(instruction);
  return semantics;
}

}  // namespace ocelot::emulated
