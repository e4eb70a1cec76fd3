// A function that some generator steps through. Each of its registers has a row of its own for the
// whole call, so none is merged with another, moved or dropped.
#pragma once

#include <functional>
#include <vector>

#include "executive/emulated/machine/code.h"

namespace ocelot {
struct StepEvent;
}

namespace ocelot::emulated {

class FunctionLowering;

using StepCallback = std::function<void(const StepEvent&)>;

struct SteppedFunction {
  std::vector<StepCallback> callbacks;
  std::vector<Width> widths;       // Of its registers.
  std::vector<LocalRange> ranges;  // Of its variables in local or parameter memory.
};

// Must come before all other steps.
const SteppedFunction& appendSteppedEntry(FunctionLowering& function, const Origin& first,
                                          std::vector<StepCallback> callbacks);
// Before each instruction.
void appendStepEvent(FunctionLowering& function, const SteppedFunction& stepped,
                     const Origin& origin);

struct SteppedCode {
  const SteppedFunction* function = nullptr;  // Null if it is not stepped through.
  std::span<const Slot> registers;
};
SteppedCode steppedCodeOf(const DecodedFunction& function);

}  // namespace ocelot::emulated
