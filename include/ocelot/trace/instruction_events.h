// What warps execute.
#pragma once

#include <span>
#include <string_view>

#include "ocelot/trace/listing.h"
#include "ocelot/trace/warp_events.h"

namespace ocelot {

struct RegisterValues {
  std::string_view name;
  LaneValues values;
};

// Before an instruction, the registers that it reads; after it, those that it wrote.
struct InstructionEvent : WarpEvent {
  std::span<const RegisterValues> registers;
};

// Lanes enter a run of instructions, of which `instruction` is the first.
struct RunEvent : WarpEvent {
  std::span<const ListedInstruction> instructions;
};

struct BranchEvent : WarpEvent {
  LaneMask taken;
};

}  // namespace ocelot
