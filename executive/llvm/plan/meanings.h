#pragma once

#include "executive/emulated/lowering/step.h"
#include "executive/llvm/plan/plan.h"

namespace ocelot::jit {

// What the planner knows of a lane function.
enum class Rule : std::uint8_t {
  None,
  Sum,
  Difference,
  Product,  // Of the first two operands, plus any third.
  ShiftLeft,
  SignedWidening,  // Of the first operand, times any second.
  UnsignedWidening,
  SignedLess,
  UnsignedLess,
  SignedAtMost,
  UnsignedAtMost,
  Choice,
};

struct KnownMeaning {
  Index number;  // In meanings.def.
  Rule rule;
  bool ignoresNans;
};

// Null if compiled code does not have it.
const KnownMeaning* findMeaning(emulated::LaneFunction function);

}  // namespace ocelot::jit
