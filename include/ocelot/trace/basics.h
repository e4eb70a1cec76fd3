// The words in which all events speak.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace ocelot {

inline constexpr unsigned kWarpSize = 32;

using Address = std::uint64_t;
using LaneMask = std::uint32_t;  // Bit i stands for lane i.
using LaneValues = std::span<const std::uint64_t, kWarpSize>;

struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;

  std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
  // The linear index of the element with these coordinates; x varies fastest.
  std::uint64_t indexOf(const Dim3& at) const {
    return (std::uint64_t{at.z} * y + at.y) * x + at.x;
  }
  Dim3 coordinatesOf(std::uint64_t index) const {
    return {static_cast<std::uint32_t>(index % x), static_cast<std::uint32_t>(index / x % y),
            static_cast<std::uint32_t>(index / x / y)};
  }
  Dim3 operator/(const Dim3& by) const { return {x / by.x, y / by.y, z / by.z}; }
  bool operator==(const Dim3&) const = default;
};

// Return addresses in the host program, innermost first.
using HostStack = std::vector<void*>;

enum class MemorySpace : std::uint8_t { Global, Shared, Local, Constant, Parameter };
enum class AccessKind : std::uint8_t { Read, Write, Atomic };

// A named range of shared, local or parameter memory.
struct SpaceVariable {
  std::string_view name;  // PTX name.
  std::uint64_t offset, size;
};

enum class FaultKind : std::uint8_t {
  OutOfBounds,
  Misaligned,
  ReadOnly,     // A write to constant memory or to a kernel's parameter.
  InvalidFree,  // free() in a kernel, of something that malloc() did not return.
};

}  // namespace ocelot
