// Lets a generator choose the instructions that it hears of, and the values that it sees there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "ocelot/trace/listing.h"
#include "ocelot/trace/warp_events.h"

namespace ocelot {

struct StepEvent;  // See stepping.h.

// A register where the device keeps it. Only the event's lanes have a value.
struct RegisterView {
  enum class Layout : std::uint8_t { Mask, Words, Doubles };

  const void* cells = nullptr;
  Layout layout = Layout::Mask;
  bool uniform = false;  // One word or double word stands for all lanes.

  // For a predicate.
  LaneMask mask() const { return *static_cast<const LaneMask*>(cells); }
  // Bits above the register's size are arbitrary. Of 128 bits, these are the low half.
  std::uint64_t operator[](unsigned lane) const {
    if (layout == Layout::Mask) return mask() >> lane & 1;
    const unsigned cell = uniform ? 0 : lane;
    return layout == Layout::Words ? static_cast<const std::uint32_t*>(cells)[cell]
                                   : static_cast<const std::uint64_t*>(cells)[cell];
  }
};

// Lanes reach a probe. They include those for which the instruction's guard is false.
struct ProbeEvent : WarpEvent {
  std::span<const RegisterView> registers;
  LaneMask alive;  // The warp's lanes that exist and have not exited.
  // Offsets in local memory: the running function's variables, and then the rest of its frame.
  std::uint32_t frameBegin, variablesEnd, frameEnd;
};

// A call back before one instruction.
struct Probe {
  static constexpr std::uint32_t kEntry = ~std::uint32_t{0};  // Once for each call of the function.
  static constexpr std::size_t kMostRegisters = 4;

  std::uint32_t instruction = kEntry;
  std::function<void(const ProbeEvent&)> callback;
  std::vector<std::uint32_t> registers;
  // If set, the probe is skipped, at almost no cost, unless some generator follows the warp.
  bool onlyIfFollowed = false;
};

// A function is being made ready to run, which happens once for each kernel that can reach it.
struct FunctionEvent {
  const FunctionListing& function;
  std::vector<Probe>& probes;  // To be added to. Those at one instruction fire in this order.
  // Likewise. These are called before every instruction, and may inspect the whole launch, which
  // then has one worker. Add one to all of a kernel's functions or to none. `brkpt` does nothing.
  std::vector<std::function<void(const StepEvent&)>>& steppers;
  std::string_view ptx;  // The text of its module, with the debug information.
};

}  // namespace ocelot
