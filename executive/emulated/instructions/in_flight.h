// Asynchronous operations are checked when they are issued, and done as late as they may be, so
// that a kernel which does not wait for them reads stale data.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "executive/emulated/machine/lanes.h"

namespace ocelot::emulated {

// One cp.async of a warp.
struct SmallCopies {
  std::array<std::byte*, kWarpSize> destinations, sources;
  std::array<std::uint8_t, kWarpSize> sourceBytes;  // The rest of a destination is zeroed.
  std::uint8_t bytes;

  void operator()(LaneMask lanes) const;
};

// Anything else, which one thread issues.
using Work = std::function<void()>;

struct BulkWork {
  Work work;

  void operator()(LaneMask) const { work(); }
};

// A warp's operations, oldest first. Each thread commits and waits for groups of its own.
template <class Operation>
class GroupQueue {
 public:
  // The caller fills in the operation.
  Operation& issue(LaneMask lanes) {
    if (issued_ - retired_ == ring_.size()) makeRoom();
    Entry& entry = at(issued_++);
    entry.lanes = lanes;
    entry.groups = commits_;
    return entry.operation;
  }

  void commit(LaneMask lanes) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) commits_[lane] += hasLane(lanes, lane);
  }

  // Completes all but the newest `allowed` groups of these lanes.
  void wait(LaneMask lanes, std::uint32_t allowed) {
    for (std::uint64_t i = retired_; i < issued_ && lanes != 0; ++i) {
      Entry& entry = at(i);
      for (const unsigned lane : EachLane{lanes & entry.lanes}) {
        if (commits_[lane] - entry.groups[lane] <= allowed) lanes &= ~laneBit(lane);
      }
      complete(entry, lanes);
    }
    retire();
  }

  std::uint64_t issued() const { return issued_; }
  // Completes what these lanes had issued when issued() gave `count`, committed or not.
  void completeFirst(std::uint64_t count, LaneMask lanes) {
    for (std::uint64_t i = retired_; i < count; ++i) complete(at(i), lanes);
    retire();
  }
  void completeAll() { completeFirst(issued_, kAllLanes); }
  bool empty() const { return issued_ == retired_; }

 private:
  static constexpr std::size_t kLimit = 128;

  struct Entry {
    LaneMask lanes;                               // Those for which it is not complete.
    std::array<std::uint32_t, kWarpSize> groups;  // The commits of each lane before it.
    Operation operation;
  };

  Entry& at(std::uint64_t index) { return ring_[index & (ring_.size() - 1)]; }

  static void complete(Entry& entry, LaneMask lanes) {
    if ((entry.lanes & lanes) != 0) entry.operation(entry.lanes & lanes);
    entry.lanes &= ~lanes;
  }

  void retire() {
    while (!empty() && at(retired_).lanes == 0) ++retired_;
  }

  void makeRoom() {
    if (ring_.size() == kLimit) return completeFirst(retired_ + 1, kAllLanes);
    std::vector<Entry> larger(std::max<std::size_t>(4, 2 * ring_.size()));
    for (std::uint64_t i = retired_; i < issued_; ++i) {
      larger[i & (larger.size() - 1)] = std::move(at(i));
    }
    ring_ = std::move(larger);
  }

  std::vector<Entry> ring_;  // Its size is a power of two.
  std::uint64_t issued_ = 0, retired_ = 0;
  std::array<std::uint32_t, kWarpSize> commits_{};
};

// Work that tells an mbarrier when it is done.
struct Signal {
  Work work;
  std::uint32_t bytes = 0, arrivals = 0;
};

class InFlight final : public ClusterState {
 public:
  struct WarpQueues {
    GroupQueue<SmallCopies> copies;
    GroupQueue<BulkWork> bulk;
  };

  static InFlight& of(const Lanes& lanes) { return lanes.cluster().state<InFlight>(); }
  static WarpQueues& ofWarp(const Lanes& lanes);

  // A null barrier, which is one at fault, is told nothing.
  static void signalLater(const Lanes& lanes, std::byte* barrier, Signal signal);
  // Completes all that is to tell this barrier.
  static void deliver(const Lanes& lanes, std::byte* barrier);

  void catchUp() override;
  void finish() override { catchUp(); }

 private:
  struct Inbox {
    std::byte* barrier;
    std::vector<Signal> signals;
  };
  // False if a counter of the barrier overflowed.
  bool deliver(std::vector<Inbox>::iterator inbox);

  Cluster* cluster_ = nullptr;  // Set once there are inboxes.
  std::vector<WarpQueues> warps_;
  std::vector<Inbox> inboxes_;
  std::uint64_t backlog_ = 0;  // At least the bytes that the signals take.
};

}  // namespace ocelot::emulated
