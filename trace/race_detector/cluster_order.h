// Happens-before as the threads of one cluster see it. What barriers of the whole block and of a
// whole warp order is kept as one time, a floor; only the rest needs clocks.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "ocelot/trace/access_events.h"
#include "ocelot/trace/synchronization_events.h"
#include "trace/race_detector/cell.h"
#include "trace/race_detector/flags.h"

namespace ocelot::trace::race {

// A thread's clocks, beyond the floors of its block and warp.
struct View {
  enum Reach : std::uint8_t { Near, Far };  // For the cluster, and for the device.

  Clock known;
  std::array<Clock, 2> fenced;    // What a relaxed store would release.
  std::array<Clock, 2> observed;  // What a fence would acquire.

  bool operator==(const View&) const = default;
  void join(const View& other);
};

// A warp's commits of one kind of asynchronous group.
class Commits {
 public:
  std::uint64_t count() const { return count_; }
  void add(LaneMask lanes, Time time);
  // Adds what is complete once all but each lane's newest `pending` groups are.
  void complete(LaneMask lanes, std::uint64_t pending, Track track, ClusterClock& clock) const;
  void clear() { recent_.clear(), count_ = 0, forgotten_ = 0; }

 private:
  std::vector<std::pair<LaneMask, Time>> recent_;
  std::uint64_t count_ = 0;
  Time forgotten_ = 0;  // Of the last that is no longer among them.
};

struct WarpOrder {
  struct Group {
    LaneMask lanes;
    View view;
  };

  Time floor = 0, readFloor = 0;
  std::vector<Group> groups;  // All lanes are in one; or there is none, and the block's view holds.
  std::array<Commits, 3> commits;
};

struct BlockOrder {
  Time floor = 0;
  View common;
  std::vector<WarpOrder> warps;
  std::uint32_t warpsWithGroups = 0;
  unsigned gridArrivals = 0;
  std::unordered_map<unsigned, View> arrivals;  // Of warps that have not waited, by barrier.

  const View& viewOf(unsigned warp, unsigned lane) const;
};

// What some thread of a cluster has done.
struct FlagUse {
  bool observed = false;      // Used the value of a strong access to global memory,
  bool loaded = false;        // and that was a load.
  bool signalled = false;     // Stored a relaxed flag there, after a barrier.
  bool polledShared = false;  // Spun on volatile shared memory.
  std::array<Address, 8>
      watched{};  // The last global words that it spun on, or got an atomic's value of.
  unsigned watches = 0;

  bool hasWatched(Address word) const { return std::ranges::count(watched, word) != 0; }
};

class ClusterOrder {
 public:
  void begin(const LaunchInfo& launch, const Layout& layout, std::uint64_t cluster,
             FlagTable& flags);

  const BlockOrder& block(unsigned rank) const { return blocks_[rank]; }
  // The time of an access that is made now.
  Time stamp() {
    stamped_ = true;
    return now_;
  }
  bool hasClocks() const { return !plain_; }
  const FlagUse& flagUse() const { return flagUse_; }

  void arrive(const BarrierEvent& event);
  void complete(const BarrierCompletionEvent& event);
  void meet(const WarpEvent& event, bool ordersMemory, bool wholeWarp);
  void fence(const FenceEvent& event);
  // Before the store by which a block arrives at the grid's barrier is published.
  void arriveAtGrid(const AccessEvent& event);
  // Before a strong store, and after a strong load.
  void publish(const AccessEvent& event);
  void observe(const AccessEvent& event);
  void clusterBarrier(const ClusterBarrierEvent& event);
  void mbarrier(const MbarrierEvent& event);
  void completePhase(const MbarrierPhaseEvent& event);
  // A copy passes on to its mbarrier what its thread knows.
  void signal(const AccessEvent& event);
  void asyncGroup(const AsyncGroupEvent& event);

 private:
  struct Mbarrier {
    Clock arriving, completed;
  };

  // A time after all stamps so far, and no later than any to come.
  Time tick();
  // The lanes' views in one. A snapshot also has all that they have done so far.
  View gather(unsigned rank, unsigned warp, LaneMask lanes) const;
  View snapshot(unsigned rank, unsigned warp, LaneMask lanes);
  Clock released(const WarpEvent& event, MemoryOrder order);
  void acquire(const WarpEvent& event, MemoryOrder order, const Clock& clock);
  template <class Change>
  void update(unsigned rank, unsigned warp, LaneMask lanes, Change change);
  template <class Visit>
  void forEachFlag(const AccessEvent& event, Visit visit) const;
  void waitForProducts(const AsyncGroupEvent& event, ClusterClock& complete);
  Mbarrier& mbarrierAt(unsigned rank, std::uint32_t offset) {
    return mbarriers_[rank << 24 | offset];
  }

  const Layout* layout_ = nullptr;
  FlagTable* flags_ = nullptr;
  std::uint64_t cluster_ = 0;
  Address gridBarrier_ = 0;
  Time now_ = 0;
  FlagUse flagUse_;
  bool stamped_ = false;
  bool plain_ = true;  // No clock has been made.
  std::vector<BlockOrder> blocks_;
  std::unordered_map<std::uint32_t, Clock> nearFlags_;
  std::unordered_map<std::uint32_t, Mbarrier> mbarriers_;
  std::array<Clock, 2> clusterPhases_;
  // Kept from cluster to cluster. Most release the same marks, and can then share one copy.
  ClusterClock lastReleased_;
};

}  // namespace ocelot::trace::race
