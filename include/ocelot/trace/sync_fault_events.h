// Threads that synchronise in a way that PTX leaves undefined, or wait for ever.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "ocelot/trace/warp_events.h"

namespace ocelot {

// Where some lanes of one warp are.
struct ThreadSite {
  Dim3 block;
  unsigned warp = 0;
  LaneMask lanes = 0;
  // The instruction, then the calls that led to it, innermost first.
  std::vector<const InstructionInfo*> stack;
};

// The comments say what SyncFaultEvent::value is.
enum class SyncFault : std::uint8_t {
  DivergentBarrier,     // Threads meet from different aligned instructions. The barrier's number.
  BarrierCountsDiffer,  // How many threads are expected.
  LaneOutsideMask,      // The member mask.
  MasksDiffer,          // The member mask, which names a lane that gives another.
  MbarrierNotInitialized,
  MbarrierCountOutOfRange,  // The count given to mbarrier.init.
  MbarrierOverflow,         // Too many arrivals or bytes. The launch fails.
  ClusterArrivesTwice,
  ClusterWaitsWithoutArrival,
};

struct SyncFaultEvent {
  const LaunchInfo& launch;
  SyncFault fault;
  const ThreadSite& site;
  std::uint32_t value;
  const ThreadSite* other;  // The lanes that disagree, if any.
  std::uint32_t otherValue;
};

struct Wait : ThreadSite {
  enum class Kind : std::uint8_t {
    BlockBarrier,
    ClusterBarrier,
    Mbarrier,
    WarpOperation,  // For other lanes of the warp. It may be a barrier's instruction.
    Memory,         // In a loop that reads the same value again and again.
    Loop,           // In a loop that reads nothing.
  };
  Kind kind = Kind::Loop;
  // At a block's barrier, threads. At an mbarrier, arrivals in this phase.
  std::uint32_t arrived = 0, expected = 0;
  unsigned barrier = 0;
  std::int32_t bytesAwaited = 0;  // By an mbarrier.
  LaneMask members = 0;           // Of a warp operation, without the lanes that have exited.
  // What the first lane reads. The name is that of a shared variable, if there is one.
  MemorySpace space = MemorySpace::Global;
  Address address = 0;
  std::uint64_t value = 0;
  std::string_view variable;
};

// The launch is given up, and no thread that is listed could ever go on.
struct DeadlockEvent {
  const LaunchInfo& launch;
  std::span<const Wait> waits;
  // Not 0 if a GPU has no room for further blocks until one of the waiting ones ends.
  std::uint64_t blocksWithoutRoom;
};

}  // namespace ocelot
