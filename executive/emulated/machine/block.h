#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <typeindex>
#include <vector>

#include "executive/emulated/machine/launch_state.h"
#include "executive/emulated/machine/warp.h"
#include "executive/random.h"

namespace ocelot::emulated {

class Accelerator;
struct Cluster;

using WarpMask = std::uint32_t;

inline constexpr unsigned kBarrierCount = 16;

// What a family of instructions keeps for the life of a cluster, such as copies in flight.
class ClusterState {
 public:
  virtual ~ClusterState() = default;
  // Called now and then, so that what nobody waits for happens all the same.
  virtual void catchUp() {}
  // Called when all threads of the cluster have exited.
  virtual void finish() {}
};

struct Barrier {
  WarpMask arrived = 0, waiting = 0;
  unsigned expectedWarps = 0;  // 0 means all that have not exited.
  std::uint32_t votes = 0, voters = 0;
};

// A number for BlockEvent::slot, which no other living object has.
class BlockSlot {
 public:
  BlockSlot();
  BlockSlot(BlockSlot&& other) noexcept : BlockSlot() { std::swap(number_, other.number_); }
  ~BlockSlot();

  unsigned number() const { return number_; }

 private:
  unsigned number_;
};

struct Block {
  WarpMask ready = 0, alive = 0;
  std::uint32_t barriersInUse = 0;       // A bit for each at which a warp has arrived.
  std::array<std::uint32_t, 3> index{};  // In the grid.
  unsigned rank = 0;                     // In the cluster.
  BlockSlot slot;
  Cluster* cluster = nullptr;
  LaunchState* launch = nullptr;
  std::span<Warp> warps;
  std::array<Barrier, kBarrierCount> barriers;
  std::vector<Warp> warpStorage;
  std::vector<CacheLine> registers, sharedStorage;

  Dim3 position() const { return {index[0], index[1], index[2]}; }
  std::byte* shared();

  void arrive(Barrier& barrier, unsigned warp, bool waits) {
    barrier.arrived |= laneBit(warp);
    barriersInUse |= laneBit(&barrier - barriers.data());
    if (waits) {
      barrier.waiting |= laneBit(warp);
      ready &= ~laneBit(warp);
    }
    if (complete(barrier)) release(barrier);
  }
  void warpExited(unsigned warp);

 private:
  bool complete(const Barrier& barrier) const {
    if (barrier.expectedWarps == 0) return (alive & ~barrier.arrived) == 0;
    return static_cast<unsigned>(std::popcount(barrier.arrived)) >= barrier.expectedWarps;
  }
  void release(Barrier& barrier);
};

// The blocks that one worker runs together: just one, unless the launch has clusters.
struct Cluster {
  LaunchState* launch = nullptr;
  unsigned worker = 0;
  std::vector<Block> blocks;
  bool countsArrivals = false;  // Whether the warps' clusterArrivals are in use.
  bool polled = false;          // Whether a warp has stopped in a polling loop in this round.

  std::shared_ptr<Accelerator> accelerator;  // Compiled code, once there is some for this launch.

  executive::Random random;  // For a launch with a seed.

  // Sizes everything for a launch, and runs the kernel's prologue.
  void bind(LaunchState& state);
  // Starts the cluster with this linear index in the grid of clusters.
  void start(std::uint64_t index);
  enum class Outcome : std::uint8_t {
    Finished,
    Busy,     // It has had its share of time.
    Waiting,  // It has polled for `patience` rounds, perhaps for something outside.
  };
  // Throws LaunchAborted.
  Outcome run(unsigned patience);
  void catchUp();
  // The warp has had its share of time, and will go on at `next`.
  void endSlice(Warp& warp, const Op* next);

  template <class T>
  T& state() {
    for (const auto& [type, state] : states_) {
      if (type == typeid(T)) return static_cast<T&>(*state);
    }
    return static_cast<T&>(*states_.emplace_back(typeid(T), std::make_unique<T>()).second);
  }

 private:
  void runRound(Block& block);
  void finish();
  [[noreturn]] void reportDeadlock();

  std::vector<std::pair<std::type_index, std::unique_ptr<ClusterState>>> states_;
  unsigned pollingRoundsSinceCatchUp_ = 0;
  bool sliceEnded_ = false;
};

}  // namespace ocelot::emulated
