#include "executive/emulated/machine/sync_faults.h"

#include <set>

#include "executive/emulated/machine/mbarrier.h"
#include "ocelot/trace/generator.h"

namespace ocelot::emulated {
namespace {

// The latest lanes to have reached each barrier of each block.
struct LatestArrivals final : ClusterState {
  struct Arrival {
    ThreadSite site;
    std::uint32_t threads = 0;
    bool aligned = false;
  };
  Arrival& at(unsigned rank, unsigned number) {
    const std::size_t index = std::size_t{rank} * kBarrierCount + number;
    if (index >= arrivals.size()) arrivals.resize(index + 1);
    return arrivals[index];
  }

  std::vector<Arrival> arrivals;
  ThreadSite arriving;  // Kept for its storage.
};

struct ClusterArrivals final : ClusterState {
  std::vector<LaneMask> pending;  // For each warp, the lanes that have arrived and not waited.
};

struct LiveMbarriers final : ClusterState {
  std::set<const std::byte*> places;
};

void fillSite(ThreadSite& site, const Warp& warp, const Frame& frame, const Op& op,
              LaneMask lanes) {
  site.block = warp.block->position();
  site.warp = warp.index;
  site.lanes = lanes;
  site.stack.clear();
  if (op.detail->origin != nullptr) site.stack.push_back(op.detail->origin);
  for (const Frame* at = &frame; at->caller != nullptr; at = at->caller)
    site.stack.push_back(at->callSite->detail->origin);
}

// The lanes of a warp must reach an aligned barrier at one instruction, whatever its count.
void checkOwnWarp(const Lanes& lanes, const ThreadSite& site, unsigned number) {
  for (const Group& group : lanes.warp().blocked) {
    const Op& op = group.pc[-1];
    if (!op.detail->extra->rendezvous.starts_with("barrier")) continue;
    const ThreadSite other = siteOf(lanes.warp(), *group.frame, op, group.lanes);
    if (other.stack != site.stack)
      raiseSyncFault(lanes, SyncFault::DivergentBarrier, number, &other, number);
  }
}

}  // namespace

ThreadSite siteOf(const Warp& warp, const Frame& frame, const Op& op, LaneMask lanes) {
  ThreadSite site;
  fillSite(site, warp, frame, op, lanes);
  return site;
}

void raiseSyncFault(const Lanes& lanes, SyncFault fault, std::uint32_t value,
                    const ThreadSite* other, std::uint32_t otherValue) {
  const ThreadSite site = siteOf(lanes.warp(), *lanes.warp().frame, lanes.op(), lanes.active());
  lanes.launch().hooks.emit(
      Events::SyncFaults, &Generator::syncFault,
      SyncFaultEvent{lanes.launch().info, fault, site, value, other, otherValue});
}

void checkMemberMasks(const Lanes& lanes, const LaneMask* masks) {
  Warp& warp = lanes.warp();
  const auto giving = [&](LaneMask mask) {
    LaneMask found = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      found |= static_cast<LaneMask>(masks[lane] == mask) << lane;
    return found & lanes.active();
  };
  for (LaneMask left = lanes.active(); left != 0;) {
    const LaneMask mask = masks[firstLane(left)], alike = giving(mask);
    left &= ~alike;
    if (const LaneMask outside = alike & ~mask; outside != 0)
      return raiseSyncFault(Lanes(warp, lanes.op(), outside), SyncFault::LaneOutsideMask, mask);
    if (const LaneMask unlike = mask & lanes.active() & ~alike; unlike != 0) {
      const LaneMask theirs = masks[firstLane(unlike)];
      const ThreadSite other = siteOf(warp, *warp.frame, lanes.op(), unlike & giving(theirs));
      return raiseSyncFault(Lanes(warp, lanes.op(), alike), SyncFault::MasksDiffer, mask, &other,
                            theirs);
    }
  }
}

void checkBarrier(const Lanes& lanes, unsigned number, std::uint32_t threads, bool aligned) {
  const Warp& warp = lanes.warp();
  auto& state = lanes.cluster().state<LatestArrivals>();
  ThreadSite& site = state.arriving;
  fillSite(site, warp, *warp.frame, lanes.op(), lanes.active());
  if (aligned) checkOwnWarp(lanes, site, number);

  const Block& block = lanes.block();
  LatestArrivals::Arrival& latest = state.at(block.rank, number);
  if (block.barriers[number].arrived != 0) {
    if (threads != 0 && latest.threads != 0 && threads != latest.threads) {
      raiseSyncFault(lanes, SyncFault::BarrierCountsDiffer, threads, &latest.site, latest.threads);
    } else if (threads == 0 && latest.threads == 0 && aligned && latest.aligned &&
               site.stack != latest.site.stack) {
      raiseSyncFault(lanes, SyncFault::DivergentBarrier, number, &latest.site, number);
    }
  }
  std::swap(latest.site, site);
  latest.threads = threads;
  latest.aligned = aligned;
}

void checkClusterBarrier(const Lanes& lanes, bool arrives) {
  std::vector<LaneMask>& all = lanes.cluster().state<ClusterArrivals>().pending;
  const std::size_t warps = lanes.block().warps.size();
  all.resize(lanes.cluster().blocks.size() * warps);
  LaneMask& pending = all[lanes.block().rank * warps + lanes.warp().index];
  if (const LaneMask wrong = lanes.active() & (arrives ? pending : ~pending); wrong != 0) {
    raiseSyncFault(
        Lanes(lanes.warp(), lanes.op(), wrong),
        arrives ? SyncFault::ClusterArrivesTwice : SyncFault::ClusterWaitsWithoutArrival);
  }
  pending = arrives ? pending | lanes.active() : pending & ~lanes.active();
}

void checkMbarriers(const Lanes& lanes, const Located& located) {
  const std::set<const std::byte*>& live = lanes.cluster().state<LiveMbarriers>().places;
  const std::byte* checked = nullptr;
  for (const unsigned lane : lanes.each()) {
    const std::byte* const place = located.pointers[lane];
    if (place == nullptr || std::exchange(checked, place) == place || live.contains(place))
      continue;
    return raiseSyncFault(Lanes(lanes.warp(), lanes.op(), laneBit(lane)),
                          SyncFault::MbarrierNotInitialized);
  }
}

void noteMbarrierSetUp(const Lanes& lanes, unsigned lane, const std::byte* place,
                       std::optional<std::uint32_t> count) {
  std::set<const std::byte*>& live = lanes.cluster().state<LiveMbarriers>().places;
  if (!count) {
    live.erase(place);
    return;
  }
  live.insert(place);
  if (*count == 0 || *count > Mbarrier::kLimit) {
    raiseSyncFault(Lanes(lanes.warp(), lanes.op(), laneBit(lane)),
                   SyncFault::MbarrierCountOutOfRange, *count);
  }
}

}  // namespace ocelot::emulated
