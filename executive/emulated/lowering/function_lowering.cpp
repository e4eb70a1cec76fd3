#include "executive/emulated/lowering/function_lowering.h"

#include <fmt/core.h>

#include <algorithm>

#include "executive/emulated/handlers/transfers.h"
#include "executive/emulated/lowering/instruction_events.h"
#include "executive/emulated/lowering/object_binding.h"
#include "executive/emulated/lowering/registry.h"
#include "executive/emulated/machine/listing.h"
#include "executive/module.h"
#include "ocelot/trace/generator.h"
#include "ptx/limits.h"

namespace ocelot::emulated {
namespace {

using executive::alignUp;

LocalRange reserve(LocalLayout& layout, std::uint64_t size, std::uint32_t alignment) {
  const std::uint64_t offset = alignUp(layout.bytes, std::max(alignment, 1U));
  if (size > ptx::kMostLocalBytes || offset + size > ptx::kMostLocalBytes) {
    throw Error(
        fmt::format("a function needs more than the {} KB of local memory that a thread has",
                    ptx::kMostLocalBytes >> 10));
  }
  layout.bytes = static_cast<std::uint32_t>(offset + size);
  layout.alignment = std::max(layout.alignment, alignment);
  return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)};
}

// Parameters are copied in whole pieces, so no two share one.
LocalRange reserveParameter(LocalLayout& layout, std::uint64_t size, std::uint32_t alignment) {
  return reserve(layout, size, std::max(alignment, LocalMemory::kPiece));
}

void layOutSignature(LocalLayout& layout, const ptx::Signature& signature) {
  for (const ptx::Variable& result : signature.results) {
    layout.results.push_back(reserveParameter(layout, result.size, result.alignment));
  }
  for (const ptx::Variable& parameter : signature.parameters) {
    layout.parameters.push_back(reserveParameter(layout, parameter.size, parameter.alignment));
  }
}

std::uint32_t wordOf(bool value) { return value ? 1 : 0; }
bool isSet(std::uint8_t byte) { return byte != 0; }

}  // namespace

FunctionLowering::FunctionLowering(DecodedFunction& decoded, const ptx::Definition& definition,
                                   Linker& linker)
    : decoded_(decoded), definition_(definition), linker_(linker) {}

LoweredFunction FunctionLowering::lower(DecodedFunction& decoded, const ptx::Definition& definition,
                                        Linker& linker, bool optimised) {
  FunctionLowering function(decoded, definition, linker);
  const ptx::Module& module = function.source().module;
  if (module.header().addressSize != 64) {
    throw Error(fmt::format("{}: only PTX with `.address_size 64` can run", module.name()));
  }
  function.layOutLocalMemory();
  function.lowerBody(optimised);
  if (function.parametersExposed_) decoded.local.variableBytes = decoded.local.bytes;
  return std::move(function.code_);
}

LoweredFunction FunctionLowering::lowerExternal(DecodedFunction& decoded,
                                                const ptx::Function& declaration, Effect effect,
                                                bool returns) {
  layOutSignature(decoded.local, declaration.signature);
  OpExtra& extra = decoded.extras.emplace_back();
  extra.effect = std::move(effect);
  LoweredFunction code;
  code.steps.push_back({.kind = Step::Kind::Effect, .floatMode = FloatMode{}, .extra = &extra});
  code.steps.push_back({.kind = returns ? Step::Kind::Return : Step::Kind::Exit});
  return code;
}

void FunctionLowering::layOutLocalMemory() {
  const std::vector<ptx::Variable>& variables = body().variables;
  const ptx::Signature& signature = source().declaration().signature;
  LocalLayout& layout = decoded_.local;
  ranges_.resize(variables.size());
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (variables[i].space != ptx::Space::Local) continue;
    ranges_[i] = reserve(layout, variables[i].size, variables[i].alignment);
    layout.variables.push_back({variables[i].name, ranges_[i].offset, ranges_[i].size});
  }
  layout.variableBytes = layout.bytes;

  if (isKernel()) {
    auto range = ranges_.begin();
    for (const auto [offset, size] : executive::layOutParameters(signature)) {
      *range++ = {offset, size};
      kernelParameterBytes_ = offset + size;
    }
  } else {
    layOutSignature(layout, signature);
    std::ranges::copy(layout.parameters, std::ranges::copy(layout.results, ranges_.begin()).out);
  }
  for (std::size_t i = signature.results.size() + signature.parameters.size(); i < variables.size();
       ++i) {
    if (variables[i].space != ptx::Space::Param) continue;
    ranges_[i] = reserveHidden(variables[i].size, variables[i].alignment);
  }
}

LocalRange FunctionLowering::reserveHidden(std::uint64_t size, std::uint32_t alignment) {
  return reserveParameter(decoded_.local, size, alignment);
}

void FunctionLowering::lowerBody(bool optimised) {
  decoded_.source->listing = std::make_shared<LazyListing>(decoded_);
  const Rewriting rewriting(decoded_.source->body, optimised);
  const std::vector<ptx::Instruction>& instructions = body().instructions;
  for (const ptx::Register& declared : body().registers) code_.add({widthOf(declared.type)});
  code_.labelCount = static_cast<std::uint32_t>(body().labels.size());
  code_.steps.reserve(instructions.size() + instructions.size() / 2 + 2);

  std::vector<std::pair<std::uint32_t, std::uint32_t>> labels;
  for (std::uint32_t label = 0; label < body().labels.size(); ++label) {
    labels.emplace_back(body().labels[label].instruction, label);
  }
  std::ranges::sort(labels);

  // Falling off the end returns.
  decoded_.source->body.instructions.push_back({.opcode = Opcode::Ret});
  decoded_.origins.reserve(instructions.size());
  for (std::uint32_t i = 0; i < instructions.size(); ++i)
    decoded_.origins.emplace_back(source(), i);

  InstructionEvents events(*this, decoded_.origins.front(), rewriting);
  if (overlap(linker_.watchedEvents(), Events::Faults)) bases_.emplace(body());
  Lowerer entry(*this, instructions.back(), decoded_.origins.front());
  transferSignatureRegisters(entry, false);
  events.addProbes(Probe::kEntry, decoded_.origins.front());
  auto label = labels.begin();
  for (std::uint32_t i = 0; i < instructions.size(); ++i) {
    for (; label != labels.end() && label->first == i; ++label) appendLabel(label->second);
    const Origin& origin = decoded_.origins[i];
    events.addProbes(i, origin);
    if (events.isStepped() && instructions[i].opcode == Opcode::Brkpt) continue;
    const std::span<const ptx::Instruction> parts = rewriting.of(i);
    for (const ptx::Instruction& part : parts)
      lowerInstruction(part, origin, &part == &parts.back() ? &events : nullptr);
    if (parts.empty()) {
      Lowerer fused(*this, instructions[i], origin);
      events.surround(fused, origin, code_.steps.size());
    }
  }
}

void FunctionLowering::lowerInstruction(const ptx::Instruction& instruction, const Origin& origin,
                                        const InstructionEvents* events) {
  // A guard is a branch around the instruction; `bra` deals with its own.
  const bool skips =
      instruction.guard != ptx::Instruction::kNone && instruction.opcode != Opcode::Bra;
  const std::uint32_t end = skips ? newLabel() : 0;
  if (skips) {
    code_.steps.push_back({.kind = Step::Kind::Branch,
                           .negated = !instruction.guardNegated,
                           .label = end,
                           .sources = {Value{instruction.guard}},
                           .origin = &origin});
  }
  Lowerer in(*this, instruction, origin);
  if (instruction.guard != ptx::Instruction::kNone &&
      code_[Value{instruction.guard}].width != Width::Predicate) {
    in.refuse("its guard is not a predicate");
  }
  const Registry::Lower lower = Registry::instance().find(in);
  if (lower == nullptr) in.refuse("an sm_90a device has no such instruction, or Ocelot lacks it");

  const std::size_t firstStep = code_.steps.size();
  lower(in);
  in.finish();
  if (bases_) bindObjects(in, *bases_, firstStep);
  if (events != nullptr) events->surround(in, origin, firstStep);
  if (skips) appendLabel(end);
}

void FunctionLowering::appendLabel(std::uint32_t label) {
  code_.steps.push_back({.kind = Step::Kind::Label, .label = label});
}

void FunctionLowering::storeRegisterResults(Lowerer& in) { transferSignatureRegisters(in, true); }

void FunctionLowering::transferSignatureRegisters(Lowerer& in, bool results) {
  if (body().signatureRegisters.empty()) return;
  const ptx::Signature& signature = source().declaration().signature;
  auto next = body().signatureRegisters.begin();
  for (std::size_t i = 0; i < signature.results.size() + signature.parameters.size(); ++i) {
    const ptx::Variable& variable = body().variables[i];
    if (variable.space != ptx::Space::Reg) continue;
    Values values;
    for (unsigned element = 0; element < variable.vectorLength; ++element) {
      values.push_back(Value{*next++});
    }
    if ((i < signature.results.size()) != results) continue;
    if (results) {
      storeParameter(in, ranges_[i], values, ptx::bytesOf(variable.type));
    } else {
      loadParameter(in, ranges_[i], values, ptx::bytesOf(variable.type));
    }
  }
}

void FunctionLowering::loadParameter(Lowerer& in, LocalRange range, const Values& values,
                                     unsigned elementBytes) {
  if (values.empty()) return;
  if (elementBytes > 8) in.refuse("a .b128 cannot be passed in a register");
  AddressOperand address{AddressSpace::Local, frameAddress(in, 0), range.offset, true};
  for (const Value value : values) {
    const bool isPredicate = code_[value].width == Width::Predicate;
    const Value loaded = isPredicate ? in.temporary(Width::Word) : value;
    appendLoad(in, address, {elementBytes}, {loaded});
    if (isPredicate) in.compute<isSet>(value, loaded);
    address.offset += elementBytes;
  }
}

void FunctionLowering::storeParameter(Lowerer& in, LocalRange range, const Values& values,
                                      unsigned elementBytes) {
  if (values.empty()) return;
  if (elementBytes > 8) in.refuse("a .b128 cannot be passed in a register");
  AddressOperand address{AddressSpace::Local, frameAddress(in, 0), range.offset, true};
  for (const Value value : values) {
    const bool isPredicate = code_[value].width == Width::Predicate;
    const Value stored = isPredicate ? in.temporary(Width::Word) : value;
    if (isPredicate) in.compute<wordOf>(stored, value);
    appendStore(in, address, {elementBytes}, {stored});
    address.offset += elementBytes;
  }
}

Value FunctionLowering::highHalf(std::uint32_t registerIndex) {
  const auto [entry, isNew] = highHalves_.try_emplace(registerIndex);
  if (isNew) entry->second = code_.add({Width::Double});
  return entry->second;
}

Value FunctionLowering::constant(std::uint64_t bits, Width width) {
  if (width == Width::Predicate) bits = bits != 0 ? kAllLanes : 0;
  if (width == Width::Word) bits = static_cast<std::uint32_t>(bits);
  const auto [entry, isNew] = constants_[static_cast<std::size_t>(width)].try_emplace(bits);
  if (isNew) entry->second = code_.add({.width = width, .isConstant = true, .bits = bits});
  return entry->second;
}

Value FunctionLowering::carry() {
  if (!carry_) carry_ = code_.add({Width::Word});
  return *carry_;
}

Value FunctionLowering::frameAddress(Lowerer& in, std::uint32_t offset) {
  if (isKernel()) return constant(offset, Width::Word);
  const Value base = in.temporary(Width::Word);
  in.append(frameBaseStep(base));
  return in.offsetBy(base, offset);
}

ptx::Definition FunctionLowering::resolve(const Lowerer& in, std::string_view name) const {
  const auto definition = linker_.program().resolve(definition_.module, name);
  if (!definition) in.refuse(fmt::format("{} is not declared", demangle(name)));
  return *definition;
}

const ptx::Variable* FunctionLowering::variableOf(const Lowerer& in, const Operand& operand) const {
  if (operand.kind == Operand::Kind::Variable) return &body().variables[operand.index];
  if (operand.kind != Operand::Kind::Symbol) return nullptr;
  const ptx::Definition definition = resolve(in, body().symbols[operand.index]);
  if (definition.kind != ptx::Definition::Kind::Variable) return nullptr;
  return &linker_.program().modules()[definition.module]->variables()[definition.index];
}

std::optional<LocalRange> FunctionLowering::parameterRange(std::uint32_t variable) const {
  const bool ofKernel = isKernel() && variable < source().declaration().signature.parameters.size();
  if (ofKernel || body().variables[variable].space != ptx::Space::Param) return std::nullopt;
  return ranges_[variable];
}

Placement FunctionLowering::place(Lowerer& in, const Operand& operand) {
  if (operand.kind == Operand::Kind::Variable) return placeVariable(in, operand.index);
  const ptx::Definition definition = resolve(in, body().symbols[operand.index]);
  AddressSpace space = AddressSpace::Generic;
  if (const ptx::Variable* named = variableOf(in, operand)) {
    const ptx::Variable& variable = *named;
    if (variable.space == ptx::Space::Shared) return placeShared(in, variable);
    if (variable.type == Type::SamplerRef || variable.type == Type::SurfRef ||
        !variable.properties.empty()) {
      in.refuse(
          "references to samplers and surfaces, and those with initial values, are not supported");
    }
    if (variable.space != ptx::Space::Global && variable.space != ptx::Space::Const) {
      in.refuse(fmt::format("{} is a module's local variable; CUDA 12 and later have none",
                            demangle(variable.name)));
    }
    if (variable.linkage == ptx::Linkage::Extern) {
      in.refuse(fmt::format("variable {} is not defined", demangle(variable.name)));
    }
    space = variable.space == ptx::Space::Const ? AddressSpace::Constant : AddressSpace::Global;
  }
  return {space, constant(linker_.addressOf(definition), Width::Double)};
}

Placement FunctionLowering::placeVariable(Lowerer& in, std::uint32_t index) {
  const ptx::Variable& variable = body().variables[index];
  switch (variable.space) {
    case ptx::Space::Shared: return placeShared(in, variable);
    case ptx::Space::Local: return {AddressSpace::Local, frameAddress(in, ranges_[index].offset)};
    case ptx::Space::Param:
      if (const auto range = parameterRange(index)) {
        return {AddressSpace::Local, frameAddress(in, range->offset), range};
      }
      return {AddressSpace::Parameter, constant(ranges_[index].offset, Width::Word)};
    case ptx::Space::Global:
    case ptx::Space::Const:
      return {variable.space == ptx::Space::Const ? AddressSpace::Constant : AddressSpace::Global,
              constant(linker_.addressOfInner(definition_, index, variable), Width::Double)};
    default: in.refuse(fmt::format("{} has no address", variable.name));
  }
}

Placement FunctionLowering::placeShared(Lowerer& in, const ptx::Variable& variable) {
  if (const auto offset = linker_.placeShared(variable)) {
    return {AddressSpace::Shared, constant(*offset, Width::Word)};
  }
  // It follows the static variables, not all of which are known yet.
  return {AddressSpace::Shared,
          launchValue(in, [](Lanes& lanes) { return lanes.launch().code.dynamicSharedOffset; })};
}

}  // namespace ocelot::emulated
