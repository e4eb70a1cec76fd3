#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "executive/emulated/machine/op.h"

namespace ocelot::emulated {

// Shared stands for shared::cta and shared::cluster alike: the address says whose memory it is.
enum class AddressSpace : std::uint8_t { Generic, Global, Constant, Shared, Local, Parameter };

// Above these bits a shared address holds 0 for the block's own memory, or 1 + a rank.
inline constexpr unsigned kSharedOffsetBits = 24;
inline constexpr std::uint32_t kSharedOffsetMask = (1U << kSharedOffsetBits) - 1;

struct AccessShape {
  AddressSpace space = AddressSpace::Generic;
  AccessKind kind = AccessKind::Read;
  std::uint32_t bytes = 0;  // For each lane.
  std::uint32_t alignment = bytes;
};

// Where the lanes of one access find their bytes. A lane at fault points at zeroed scratch space.
struct Located {
  std::array<std::byte*, kWarpSize> pointers;
  LaneMask lanes;
  LaneMask shared;  // Those in shared memory, which no other host thread touches.
};

// Moves data between memory and registers. `slots` has the results, then the values given.
using Transfer = void (*)(const Located& located, std::byte* registers, const Slot* slots);

}  // namespace ocelot::emulated
