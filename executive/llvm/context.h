// What compiled code shares with the thread that runs it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ocelot/trace/basics.h"

namespace ocelot::jit {

inline constexpr unsigned kMostWarps = 32;
inline constexpr std::uint32_t kExited = ~std::uint32_t{0};
inline constexpr std::uint32_t kAllStopped = ~std::uint32_t{0}, kAllExited = kAllStopped - 1;

// Where one Reach may go without a closer look: its lowest address less `begin` must be below
// `count`. That is at most a gigabyte, and `begin` is aligned for the reach and for a word.
struct Window {
  Address begin = 0;
  std::uint64_t count = 0;
  std::byte* bytes = nullptr;

  bool operator==(const Window&) const = default;
};

// The warps that would go from the start of a basic block straight to a stop. They are not run.
struct Idlers {
  std::uint32_t warps = 0;
  std::uint32_t stop = 0;
  std::uint32_t nextEntry = 0;
};

struct Context {
  // What to run: these warps in turn, from this basic block, each to a barrier or to its end.
  std::uint32_t warps = 0;
  std::uint32_t entry = 0;
  // The lanes that run. On entry, it is cut down to those that are alive.
  LaneMask active = 0;
  // How many more times they go on by themselves if all of them stop at one barrier.
  std::uint32_t phases = 0;

  std::byte* registers = nullptr;  // Of the first warp.
  std::array<std::uint32_t, 3> blockIndex{};
  LaneMask* waiting = nullptr;     // For each basic block, the lanes that wait to enter it.
  const Idlers* idlers = nullptr;  // For each basic block. Their `stops` are not set.
  Window* windows = nullptr;
  // Moves a window to the object around an address. It gives 0 if that changes nothing.
  std::uint32_t (*moveWindow)(Context*, std::uint32_t window, Address address) = nullptr;
  // Runs some of the interpreter's ops. It gives 0, or 1 + the hand-over that must follow.
  std::uint32_t (*interpret)(Context*, std::uint32_t program, LaneMask active) = nullptr;

  std::array<LaneMask, kMostWarps> alive{};
  std::array<std::uint32_t, kMostWarps> stops{};  // The block that ends in the barrier, or kExited.
  std::array<std::byte*, kMostWarps> local{};
};

// Gives kAllExited, kAllStopped, or the number of a hand-over. Then the lowest of `warps` is the
// one for the interpreter to go on with, in its `active` and `waiting` lanes.
using CompiledCode = std::uint32_t (*)(Context*);

}  // namespace ocelot::jit
