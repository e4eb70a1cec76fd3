// What the `cuda` commands in gdb ask of the program. They write it to a file, which outlasts each
// run. tools/gdb/cuda_threads.py has the same layout.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ocelot/trace/stepping.h"

namespace ocelot::jit::stepping {

// In the folder that kGdbVariable names.
inline constexpr const char* kRequestsFile = "/requests";

struct Requests {
  // A block's x, y and z, then a thread's; -1 where the user has named none.
  using Coordinates = std::array<std::int32_t, 6>;
  static constexpr Coordinates kAny{-1, -1, -1, -1, -1, -1};

  Coordinates only = kAny;  // No other thread stops at breakpoints.
  Coordinates shown = kAny;
  std::int32_t shows = 0;  // Set to have the thread `shown` stop at once.

  // Those of this process's gdb. Without their file, none is ever made.
  static Requests& ofGdb();

  bool mayStop(const LaunchInfo& launch, const ThreadId& thread) const;
  // The thread to show, which by default is `current`. Nothing if its block has no such thread.
  std::optional<ThreadId> take(const LaunchInfo& launch, const ThreadId& current);
};

}  // namespace ocelot::jit::stepping
