// Where in a launch an event happens.
#pragma once

#include "ocelot/trace/basics.h"
#include "ocelot/trace/instruction_info.h"
#include "ocelot/trace/launch_info.h"

namespace ocelot {

struct BlockEvent {
  const LaunchInfo& launch;
  Dim3 block;
  unsigned worker;  // No two threads use one number at a time.
  // A small number that no other running block has, in any launch. See PerBlock.
  unsigned slot = 0;
  // The block's rank in its cluster, and the slot of rank 0. One worker runs a whole cluster.
  unsigned rank = 0, clusterSlot = 0;
};

// Some lanes of one warp at one instruction.
struct WarpEvent : BlockEvent {
  unsigned warp;  // Within the block.
  LaneMask lanes;
  const InstructionInfo& instruction;
  const CallSite* caller = nullptr;  // Null in the kernel itself.
  unsigned* followers = nullptr;

  // Switches on the warp's probes that are `onlyIfFollowed`, until unfollow() or the block's end.
  // The calls must pair up. A generator may find that another follows the warp.
  void follow() const { ++*followers; }
  void unfollow() const { --*followers; }
  Dim3 thread(unsigned lane) const { return launch.block.coordinatesOf(warp * kWarpSize + lane); }
};

}  // namespace ocelot
