#pragma once

#include <map>
#include <span>

#include "executive/llvm/codegen/ir.h"
#include "executive/llvm/plan/plan.h"

namespace ocelot::jit {

// The functions of meanings.def, as LLVM IR for one lane.
class MeaningLibrary {
 public:
  // Reads them into a new module, which the context owns and the caller may add to.
  explicit MeaningLibrary(LLVMContextRef context);

  LLVMModuleRef module() const { return module_; }

  struct Use {
    bool anyNan = false;
    // LLVM's folding of constants knows only the default floating-point mode.
    bool hasOwnFloatMode = false;
  };
  // Copies a meaning to where the builder is, for as many lanes as the operands have. Throws
  // std::runtime_error if it has an instruction with no vector form.
  Ir apply(Builder& builder, Index meaning, std::span<const Ir> operands, Use use) const;
  unsigned lengthOf(Index meaning) const;  // In instructions.

  // Leaves in the module only what the caller has added, and the tables that it uses.
  void remove();

 private:
  LLVMModuleRef module_ = nullptr;
  LLVMValueRef table_ = nullptr;
  mutable std::map<LLVMValueRef, LLVMValueRef> hidden_;  // Variables that hold constants.
};

}  // namespace ocelot::jit
