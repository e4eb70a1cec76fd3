// The ways between a plan's compiled code and the interpreter's ops.
#pragma once

#include <vector>

#include "executive/emulated/machine/bounds.h"
#include "executive/emulated/machine/op.h"
#include "executive/llvm/plan/plan.h"

namespace ocelot::jit {

// Rows with a regular shape. The interpreter needs all their cells, compiled code only a few.
using ShapedRows = std::vector<Place>;

// Where the interpreter takes a warp over.
struct HandOver {
  const emulated::Op* op = nullptr;

  ShapedRows rows;                // Those that the running lanes will still read.
  std::uint32_t controlWord = 0;  // The floating-point mode that the ops there count on.
  bool endsTurn = false;
};

// A segment's work as ops, which end with one that stops.
struct Program {
  std::vector<emulated::Op> ops;
  ShapedRows inputs, outputs;
  Index before = kNone;  // For a collective: the hand-over for when it has to wait for lanes.
  Index after = kNone;   // For when an output is not of its shape.
};

// What a window is for.
struct WindowUse {
  Space space;
  std::uint32_t alignment;
  std::uint64_t extent;  // From the lowest address that is checked.
  bool writes;
  emulated::ObjectIndices objects;
};

// A warp that starts at `entry` has nothing to do if the predicate, which is fixed for a launch,
// is `value` in all its lanes.
struct ShortCut {
  Index entry;
  emulated::Slot predicate;
  bool value;
  Index barrier;  // The block that it comes to, or kNone if it exits.
};

struct Bridge {
  struct Block {
    const emulated::Op* start = nullptr;
    const emulated::Op* barrier = nullptr;  // The one that it ends with.
    ShapedRows rows;                        // Those live into it.
  };

  std::vector<Block> blocks;
  std::vector<ShortCut> shortCuts;
  std::vector<HandOver> handOvers;
  std::vector<Program> programs;
  std::vector<WindowUse> windows;
  std::uint32_t controlWord = 0;  // Compiled code's floating-point mode.
};

}  // namespace ocelot::jit
