#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "executive/emulated/machine/op.h"
#include "executive/memory/address_map.h"

namespace ocelot::emulated {

// Shared stands for shared::cta and shared::cluster alike: the address says whose memory it is.
enum class AddressSpace : std::uint8_t { Generic, Global, Constant, Shared, Local, Parameter };

// Above these bits a shared address holds 0 for the block's own memory, or 1 + a rank.
inline constexpr unsigned kSharedOffsetBits = 24;
inline constexpr std::uint32_t kSharedOffsetMask = (1U << kSharedOffsetBits) - 1;

constexpr bool hasNarrowAddresses(AddressSpace space) {
  return space == AddressSpace::Shared || space == AddressSpace::Local ||
         space == AddressSpace::Parameter;
}

// What turns an address in the space into a generic one.
constexpr Address windowOf(AddressSpace space) {
  switch (space) {
    case AddressSpace::Constant: return executive::kConstantWindow;
    case AddressSpace::Shared: return executive::kSharedWindow;
    case AddressSpace::Local: return executive::kLocalWindow;
    case AddressSpace::Parameter: return executive::kParameterWindow;
    default: return 0;
  }
}

// Addresses in constant memory are generic by the time that they are accessed.
struct AccessShape {
  AddressSpace space = AddressSpace::Generic;
  AccessKind kind = AccessKind::Read;
  std::uint32_t bytes = 0;  // For each lane.
  std::uint32_t alignment = bytes;
  // For the hooks.
  std::uint32_t signals = 0;  // The shared address of the mbarrier that hears of its end, if any.
  bool ofMbarrier = false;
  bool announced = false;  // They have been told already.
};

// Where the lanes of one access find their bytes. For a Transfer, a lane at fault points at zeros.
struct Located {
  std::array<std::byte*, kWarpSize> pointers;
  LaneMask lanes;
  LaneMask shared;  // Those in shared memory, which no other host thread touches.
};

// Moves data between memory and registers. `slots` has the results, then the values given.
using Transfer = void (*)(const Located& located, std::byte* registers, const Slot* slots);

}  // namespace ocelot::emulated
