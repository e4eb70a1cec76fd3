// A module's shadow is native code that has its functions, lines and variables, and computes
// nothing. It is what gdb stops in. docs/gdb.md says how it follows the interpreter.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ptx/debug/debug_info.h"

namespace ocelot::jit::stepping {

// Consecutive instructions of one line and scope.
struct Site {
  std::uint32_t instruction;  // The first.
  std::uint32_t file, line, scope;
  bool calls = false, returns = false;
};

// An instruction at which lanes may come from another line.
struct Arrival {
  std::uint32_t instruction;
  std::uint32_t line;  // Equal for the same line of the same inlined call.
};

struct ShadowFunction {
  std::string name;  // Mangled.
  bool isKernel = false;
  std::vector<ptx::debug::Scope> scopes;
  std::vector<Site> sites;  // In order. There is at least one.
  std::vector<Arrival> arrivals;
  // Globals that nvcc has moved into this function, by their index in the plan.
  std::vector<std::pair<std::uint32_t, ptx::debug::Location>> ownGlobals;

  // The prologue, and code that has no line, count as part of the site nearest before.
  std::uint32_t siteOf(std::uint32_t instruction) const;
};

// The first of a shadow's globals: threadIdx, blockIdx, blockDim, gridDim and warpSize.
inline constexpr std::uint32_t kBuiltIns = 5;

struct ShadowPlan {
  ptx::debug::TypeTable types;
  std::vector<ptx::SourceFile> files;
  std::vector<ptx::debug::SourceVariable> globals;
  std::vector<ShadowFunction> functions;  // Those that have source lines.
};

// What cannot be read is left out, with a warning.
ShadowPlan planShadow(const ptx::Module& module);

// The rest is what the generated code and its user agree on.

using Code = const std::uint8_t*;

// Shadow code can only wait to be told where to go next.
struct Move {
  Code target = nullptr;
  // If the target calls: whom, and the addresses of the callee's variables, scope after scope.
  Code callee = nullptr;
  const void* const* variables = nullptr;
  // If it returns: rax, rdx, xmm0 and xmm1, where gdb's `finish` looks for the result.
  std::array<std::uint64_t, 4> results{};
};

struct NativeFrame {
  const NativeFrame* caller;  // Null in the frame of a kernel.
  Code returnAddress;
};
// `frame` is null while no kernel has been called, or once it has returned.
using Wait = const Move* (*)(const NativeFrame* frame, Code returnAddress);

// The targets of moves. Each is followed by a wait.
struct SiteCode {
  Code arrive;  // Where gdb puts a breakpoint for the line.
  Code trap;    // Raises SIGTRAP.
  Code call, leave;
};

// A loaded shadow has a table of: ShadowHead, then for each function its Code and a SiteCode for
// each of its sites.
struct ShadowHead {
  void (*thread)(Wait);         // The outermost frame. It takes every move for a call.
  const void** const* globals;  // For each, where to put its address.
};

}  // namespace ocelot::jit::stepping
