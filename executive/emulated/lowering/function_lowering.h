#pragma once

#include <optional>
#include <unordered_map>

#include "executive/emulated/lowering/linker.h"
#include "executive/emulated/lowering/lowerer.h"
#include "ptx/base_objects.h"

namespace ocelot::emulated {

class InstructionEvents;

// Where a name points. The address is a scalar: generic for global and constant memory and for
// functions, otherwise an offset of 32 bits.
struct Placement {
  AddressSpace space;
  Value address;
  std::optional<LocalRange> parameter;  // For a parameter in local memory, its range in the frame.
};

// Turns a function's instructions into steps, and lays out its local memory.
class FunctionLowering {
 public:
  // `decoded.source` must be set. If `optimised`, results are those of an optimising assembler.
  // Throws Error.
  static LoweredFunction lower(DecodedFunction& decoded, const ptx::Definition& definition,
                               Linker& linker, bool optimised = false);
  // A function with no body: `effect` is all that it does, and then it returns or exits.
  static LoweredFunction lowerExternal(DecodedFunction& decoded, const ptx::Function& declaration,
                                       Effect effect, bool returns);

  LoweredFunction& code() { return code_; }
  Linker& linker() const { return linker_; }
  const FunctionSource& source() const { return *decoded_.source; }
  const ptx::Body& body() const { return source().body; }
  bool isKernel() const { return source().declaration().isKernel; }

  // Register i is value i. The high half of a .b128 is another.
  Value highHalf(std::uint32_t registerIndex);
  Value constant(std::uint64_t bits, Width width);
  Value carry();
  std::uint32_t newLabel() { return code_.labelCount++; }
  OpExtra& newExtra() { return decoded_.extras.emplace_back(); }

  Placement place(Lowerer& in, const Operand& operand);
  ptx::Definition resolve(const Lowerer& in, std::string_view name) const;
  const ptx::Variable* variableOf(const Lowerer& in, const Operand& operand) const;
  // The range in the frame of a .param variable other than a kernel's own parameter.
  std::optional<LocalRange> parameterRange(std::uint32_t variable) const;
  // Of a variable in local or parameter memory.
  LocalRange rangeOf(std::uint32_t variable) const { return ranges_[variable]; }
  std::uint32_t kernelParameterBytes() const { return kernelParameterBytes_; }
  // Room in the frame that only the parameters of calls use.
  LocalRange reserveHidden(std::uint64_t size, std::uint32_t alignment = LocalMemory::kPiece);
  Value frameAddress(Lowerer& in, std::uint32_t offset);
  // After this, checked accesses may reach the parameters too.
  void exposeParameters() { parametersExposed_ = true; }
  // Copy between registers and a parameter's range.
  void loadParameter(Lowerer& in, LocalRange range, const Values& values, unsigned elementBytes);
  void storeParameter(Lowerer& in, LocalRange range, const Values& values, unsigned elementBytes);
  void storeRegisterResults(Lowerer& in);

 private:
  FunctionLowering(DecodedFunction& decoded, const ptx::Definition& definition, Linker& linker);

  void layOutLocalMemory();
  void lowerBody(bool optimised);
  void lowerInstruction(const ptx::Instruction& instruction, const Origin& origin,
                        const InstructionEvents* events);
  void transferSignatureRegisters(Lowerer& in, bool results);
  void appendLabel(std::uint32_t label);
  Placement placeVariable(Lowerer& in, std::uint32_t index);
  Placement placeShared(Lowerer& in, const ptx::Variable& variable);

  DecodedFunction& decoded_;
  ptx::Definition definition_;
  Linker& linker_;
  LoweredFunction code_;
  std::vector<LocalRange> ranges_;  // For each variable in local or parameter memory.
  std::unordered_map<std::uint32_t, Value> highHalves_;
  std::array<std::unordered_map<std::uint64_t, Value>, 3> constants_;
  std::optional<ptx::BaseObjects> bases_;  // Only for checked code.
  std::optional<Value> carry_;
  std::uint32_t kernelParameterBytes_ = 0;
  bool parametersExposed_ = false;
};

Value lowerSpecialRegister(Lowerer& in, std::string_view name);
// A scalar that is fixed for the launch, or for the block and the frame.
Value launchValue(Lowerer& in, std::function<std::uint32_t(Lanes&)> read,
                  Dependence dependence = Dependence::Launch);

}  // namespace ocelot::emulated
