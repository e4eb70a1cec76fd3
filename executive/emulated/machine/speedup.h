// How compiled code takes over from the interpreter. Both work on the same warps and frames, and
// either can go on from where the other stopped.
#pragma once

#include <chrono>
#include <memory>

#include "executive/emulated/machine/block.h"

namespace ocelot::emulated {

// Compiled code, bound to one cluster for one launch.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  // For a block that has just started. If it runs to its end in the coming `runInStep`, that may go
  // on to the grid's next blocks, below `end`, and counts them in `next`.
  virtual void mayGoOn(std::uint64_t& next, std::uint64_t end) = 0;
  // Runs the block's warps from barrier to barrier for as long as they keep in step. Gives those
  // that are still owed their turn in this round.
  virtual WarpMask runInStep(Block& block) = 0;
  // Runs a warp from `op`, if it can. Gives the op at which the interpreter goes on, or null if the
  // warp has stopped.
  virtual const Op* run(Warp& warp, const Op* op) = 0;
};

// Decides when a kernel is worth compiling. Thread-safe.
class Speedup {
 public:
  virtual ~Speedup() = default;

  // For a cluster that is bound to its launch. Null while the kernel is to be interpreted.
  virtual std::shared_ptr<Accelerator> acceleratorFor(Cluster& cluster) = 0;
  virtual void interpretedFor(std::chrono::nanoseconds time) = 0;
};

}  // namespace ocelot::emulated
