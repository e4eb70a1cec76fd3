#pragma once

#include <vector>

#include "executive/emulated/lowering/function_lowering.h"
#include "executive/emulated/lowering/rewriting.h"
#include "executive/emulated/stepping/stepped_function.h"
#include "ocelot/trace/probes.h"

namespace ocelot::emulated {

// Adds the steps that tell generators of a function's instructions, as they were written.
class InstructionEvents {
 public:
  InstructionEvents(FunctionLowering& function, const Origin& first, const Rewriting& rewriting);

  // At `origin`, which is the first for Probe::kEntry. Calls must come in the order of execution.
  void addProbes(std::uint32_t instruction, const Origin& origin);
  // Surrounds the steps from `firstStep` on with the events before and after the instruction.
  void surround(Lowerer& in, const Origin& origin, std::size_t firstStep) const;
  bool isStepped() const { return stepped_ != nullptr; }

 private:
  void askGenerators(const Origin& first);
  void addRunProbes(const FunctionListing& listing);
  Values computedOf(const std::vector<std::uint32_t>& registers) const;

  FunctionLowering& function_;
  bool wantsEach_;
  const SteppedFunction* stepped_ = nullptr;
  std::vector<Probe> probes_;    // The next is the last.
  std::vector<bool> fusedAway_;  // Registers that hold a product which is never rounded.
};

}  // namespace ocelot::emulated
