// Independent thread scheduling. Lanes at one op form a group; the group with the lowest op in the
// deepest call runs, so lanes reconverge as early as they can. A group that waits takes its scalars
// with it, and groups merge only if theirs agree, so no result depends on the order they run in.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "executive/emulated/machine/code.h"
#include "executive/memory/page_table.h"

namespace ocelot::emulated {

struct Block;

struct alignas(64) CacheLine {
  std::array<std::byte, 64> bytes;
};

// One call of a function by some lanes of a warp.
struct Frame {
  const DecodedFunction* function = nullptr;
  std::byte* registers = nullptr;
  Frame* caller = nullptr;
  const Op* callSite = nullptr;
  CallSite call;       // The same, for the hooks.
  LaneMask lanes = 0;  // Those that have neither returned nor exited.
  std::uint32_t depth = 0;
  // Offsets in local memory: the frame's start, the end of what may be accessed, and its end.
  std::uint32_t localBase = 0, localLimit = 0, localEnd = 0;
  std::vector<std::uint64_t> callerScalars;
  std::vector<CacheLine> storage;
};

struct Group {
  Frame* frame;
  const Op* pc;
  LaneMask lanes;
};

// The lanes' local memories are interleaved in pieces of the widest access.
class LocalMemory {
 public:
  static constexpr std::uint32_t kPiece = 16;

  void reserve(std::uint32_t bytes) {
    const std::size_t lines = executive::alignUp(bytes, kPiece) * kWarpSize / sizeof(CacheLine);
    if (lines > lines_.size()) lines_.resize(lines);
  }
  static std::uint32_t offsetOf(unsigned lane, std::uint32_t offset) {
    return offset / kPiece * kPiece * kWarpSize + lane * kPiece + offset % kPiece;
  }
  std::byte* at(unsigned lane, std::uint32_t offset) {
    return reinterpret_cast<std::byte*>(lines_.data()) + offsetOf(lane, offset);
  }

 private:
  std::vector<CacheLine> lines_;
};

struct alignas(64) Warp {
  LaneMask active = 0;  // The running group.
  LaneMask idle = 0;    // Live lanes outside it.
  LaneMask alive = 0;
  unsigned index = 0;
  mutable unsigned followers = 0;  // See WarpEvent::follow.
  const Op* pc = nullptr;
  // The lowest op at which a ready group waits in this frame, or else the highest address.
  std::uintptr_t nextWaiting = 0;
  std::byte* registers = nullptr;
  Frame* frame = nullptr;
  Block* block = nullptr;
  const executive::PageTable* pages = nullptr;
  std::byte* shared = nullptr;
  // The launch's, or else ones that hold nothing, to send every access through Lanes::locate.
  const Bounds* bounds = nullptr;
  std::uint32_t sharedBegin = 0, sharedSize = 0;  // The valid offsets.
  bool shufflesLanes = false;  // Whether the lanes of a write take their turns in a seeded order.
  // Finish an op whose result, of 32 or 64 bits, was built in the scratch row.
  std::array<Handler, 2> blendResult{};

  std::array<Group, kWarpSize> ready;  // The next to run is the last.
  unsigned readyCount = 0;
  std::vector<Group> yielded;  // Those that have spun for a while. They run when no other can.
  std::vector<Group> blocked;  // Those at a collective that wait for more lanes.
  std::vector<std::uint64_t> savedScalars;  // For each waiting group, under its first lane.
  unsigned savedStride = 0;
  unsigned polls = 0;  // Trips round a polling loop since a lane last left it.
  LaneMask pollingLanes = 0;
  unsigned slices = 0;  // Time slices since the warp last turned to another group.

  Frame kernelFrame;
  std::vector<std::unique_ptr<Frame>> frames;
  std::vector<Frame*> freeFrames;
  LocalMemory local;
  std::array<std::array<std::uint32_t, kWarpSize>, 3> threadIndex;
  std::uint32_t barrierVotes = 0, barrierVoters = 0;  // At the last barrier with a reduction.
  std::array<std::uint32_t, kWarpSize> clusterArrivals{};

  // The following give the op to run next, or null if the warp has stopped.
  bool mustReconverge(const Op* target) const {
    return reinterpret_cast<std::uintptr_t>(target) >= nextWaiting;
  }
  const Op* jump(const Op* target) { return mustReconverge(target) ? reconverge(target) : target; }
  const Op* reconverge(const Op* target);
  const Op* diverge(LaneMask taken, const Op* target, const Op* fallThrough);
  // Ends the threads in `lanes`. Any other running lanes go on at `next`.
  const Op* exit(LaneMask lanes, const Op* next);
  const Op* runNextGroup();

  // Sets lanes of the running group aside, to go on at `target`.
  void park(LaneMask lanes, const Op* target);
  void makeReady(const Group& group);
  void saveScalars(const Group& group);
  void copyScalars(const Group& from, LaneMask to);
  // Lets the other groups run before this one goes on at `target`.
  const Op* yieldGroup(const Op* target);
  void enter(Frame& entered);
  void setActive(LaneMask lanes) {
    active = lanes;
    idle = alive & ~lanes;
  }
  void leaveFrame(Frame& left, LaneMask lanes);

 private:
  std::uint64_t* savedFor(LaneMask lanes) {
    return savedScalars.data() + firstLane(lanes) * savedStride;
  }
  bool scalarsAgree(const Group& group);
  void updateNextWaiting();
};

}  // namespace ocelot::emulated
