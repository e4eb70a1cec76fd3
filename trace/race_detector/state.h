// What the detector keeps while a launch runs.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>
#include <vector>

#include "ocelot/trace/per_block.h"
#include "trace/race_detector/cluster_order.h"
#include "trace/race_detector/shadow.h"

namespace ocelot::trace::race {

class Reporter;

// Launches are checked apart, so there is nothing to clear but what the last one touched.
struct LaunchState {
  explicit LaunchState(Reporter& reporter) : reporter(reporter) {}

  Reporter& reporter;
  std::atomic<const LaunchInfo*> info = nullptr;  // Null while it is not in use.
  std::uint64_t uses = 0;  // Tells apart launches whose LaunchInfo is at one address.
  Layout layout;
  SiteTable sites;
  GlobalShadow shadow;
  PerBlock<GlobalShadow::Purse> purses;  // By worker.
  std::atomic<int> lastWorker = -1;
  std::atomic<bool> hasSeveralWorkers = false;  // That have accessed global memory.
  FlagTable flags;
  std::mutex mutex;
  std::set<std::uint32_t> reported;  // Pairs of sites.
};

// Lanes and their addresses.
struct Footprint {
  LaneMask lanes;
  std::uint32_t bytes;
  AccessPattern pattern;
  Address begin;
  const Address* addresses;
};

// A read of shared memory that no write has come near since the last barrier. Most never meet one,
// and are dropped at the next barrier without having touched a cell.
struct DeferredRead {
  DeferredRead() {}  // Leaves the offsets unset.

  Cell stamp;
  LaneMask lanes;
  std::uint32_t bytes, begin;
  AccessPattern pattern;
  std::array<std::uint32_t, kWarpSize> offsets;  // Only if they are scattered.
};

struct ClusterState {
  LaunchState* launch = nullptr;
  std::uint64_t use = 0;  // Of `launch`.
  std::uint64_t number = 0;
  GlobalShadow::Purse* purse = nullptr;
  unsigned worker = 0;  // Whose purse that is.
  ClusterOrder order;
  Address lastCounter = 0;           // Where it last added with a release,
  bool countsForGrid = false;        // and whether that is what grid.sync() uses.
  std::vector<SharedShadow> shared;  // By rank.
  bool defersReads = false;
  bool mayDefer = false;  // Whether a barrier orders all earlier writes to shared memory.
  std::vector<DeferredRead> deferred;
};

}  // namespace ocelot::trace::race
