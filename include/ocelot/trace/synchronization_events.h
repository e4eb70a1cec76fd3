// How threads meet and order their accesses.
#pragma once

#include <cstdint>

#include "ocelot/trace/memory_model.h"
#include "ocelot/trace/warp_events.h"

namespace ocelot {

// Lanes arrive at one of their block's barriers.
struct BarrierEvent : WarpEvent {
  unsigned barrier;
  bool waits;
};

// One of a block's barriers lets its warps go. The masks have a bit for each warp.
struct BarrierCompletionEvent : BlockEvent {
  unsigned barrier;
  std::uint32_t arrived, waited;
  bool wholeBlock;  // Every warp that has not exited has waited.
};

// The lanes have met at `bar.warp.sync`, or at a shuffle, vote, match, reduction or election.
struct MeetingEvent : WarpEvent {
  bool ordersMemory;  // Only the first promises that.
  bool wholeWarp;     // Every lane that has not exited is there.
};

// Fences between proxies are left out.
struct FenceEvent : WarpEvent {
  MemoryOrder order;
  Scope scope;
};

// The lanes arrive at their cluster's barrier, or their wait for it is over.
struct ClusterBarrierEvent : WarpEvent {
  bool arrives;
  MemoryOrder order;
  std::uint32_t phase;  // Counts from 1.
};

// What some lanes have done with one mbarrier.
struct MbarrierEvent : WarpEvent {
  enum class Action : std::uint8_t {
    Initialize,
    Arrive,
    ArriveAfterCopies,  // They will arrive once their cp.async operations so far are complete.
    Pass,               // They have found that a phase is over.
  };
  Action action;
  MemoryOrder order;
  unsigned ownerRank;
  std::uint32_t offset;
};

// An mbarrier in this block's shared memory has completed a phase.
struct MbarrierPhaseEvent : BlockEvent {
  std::uint32_t offset;
};

// The lanes close a group of asynchronous operations, or their wait for such groups is over.
struct AsyncGroupEvent : WarpEvent {
  enum class Action : std::uint8_t {
    Commit,
    Wait,
    WaitForReads,  // The sources may be changed; the destinations need not be written yet.
  };
  Completion queue;
  Action action;
  std::uint32_t pending;  // How many of the newest groups a wait leaves out.
};

}  // namespace ocelot
