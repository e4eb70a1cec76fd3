// The objects to which accesses must keep, and where they lie in a launch.
#pragma once

#include <compare>
#include <cstdint>

#include "ocelot/trace/basics.h"

namespace ocelot::emulated {

struct LaunchState;

// What an address was derived from.
struct MemoryObject {
  enum class Kind : std::uint8_t {
    AnyShared,
    AnyGlobal,
    Shared,         // `size` bytes at the offset `begin`.
    DynamicShared,  // As many bytes as the launch gives.
    Local,          // `size` bytes at `begin` in the running frame.
    Global,         // A variable of `size` bytes at the address `begin`.
    Argument,       // What the pointer at `begin` in the kernel's parameters points to.
  };
  Kind kind;
  std::uint64_t begin = 0, size = 0;

  auto operator<=>(const MemoryObject&) const = default;
};

// In DecodedKernel::objects, and in LaunchState::bounds.
using ObjectIndex = std::uint16_t;
inline constexpr ObjectIndex kAnyShared = 0, kAnyGlobal = 1, kAnyLocal = 0xffff;

// An instruction's object in each space. Only checked code has other than these.
struct ObjectIndices {
  ObjectIndex shared = kAnyShared, global = kAnyGlobal, local = kAnyLocal;
  ObjectIndex otherShared = kAnyShared;  // The mbarrier of a copy; or else the same as `shared`.
};

// An access within these needs no closer look, provided that the page table allows a global one.
struct Bounds {
  std::uint64_t begin = 0, size = 0;
  bool strict = true;  // If not, Lanes::locate may still allow an access outside.

  bool hold(std::uint64_t address, std::uint64_t bytes) const {
    const std::uint64_t offset = address - begin;
    return offset < size && bytes <= size - offset;
  }
};

// Fills `launch.bounds`.
void resolveBounds(LaunchState& launch);

}  // namespace ocelot::emulated
