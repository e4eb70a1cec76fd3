#pragma once

#include <vector>

#include "executive/llvm/codegen/values.h"

namespace ocelot::jit {

// The order in which a segment's arithmetic goes through the four octets of a warp.
struct Schedule {
  enum class Order : std::uint8_t {
    OctetByOctet,  // Keeps few vectors alive.
    InLoop,        // Two octets in a trip, in half the code.
    NodeByNode,    // Lets the CPU work on four chains at once.
  };

  Order order = Order::OctetByOctet;
  std::vector<Index> nodes;  // The arithmetic on vectors that is yet to be emitted.
  std::vector<Index> inputs, outputs;
};

Schedule scheduleOf(const Segment& segment, const Values& values, const MeaningLibrary& meanings);

}  // namespace ocelot::jit
