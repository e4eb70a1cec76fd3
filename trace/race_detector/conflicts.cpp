#include "trace/race_detector/conflicts.h"

#include <chrono>
#include <thread>

#include "trace/race_detector/report.h"

namespace ocelot::trace::race {
namespace {

// How long another worker may take from announcing a store to making it.
constexpr std::chrono::milliseconds kLongestStore{250};

Scope distanceBetween(const Layout& layout, Cell a, Cell b) {
  if (((a ^ b) & layout.blockMask) == 0) return Scope::Block;
  return ((a ^ b) & layout.clusterMask) == 0 ? Scope::Cluster : Scope::Device;
}

bool inOneWarp(const Layout& layout, Cell a, Cell b) {
  return ((a ^ b) & (kAsynchronous | layout.blockMask | (layout.threadMask & ~kLaneMask))) == 0;
}

// A loop of compare-and-swap starts from a plain load, and checks what that gave.
bool isGuessForSwap(const Site& read, const Site& write) {
  return read.sort == WeakRead && read.channel == Channel::Immediate &&
         write.semantics.operation == AtomicOperation::CompareAndSwap;
}

bool isFlag(const Site& a, const Site& b) {
  return a.semantics.polls || b.semantics.polls || (a.wasUniform && b.wasUniform) ||
         a.sort == b.sort;
}

}  // namespace

LaneMask Judge::lanesKnown(const Clock& clock, Cell earlier) const {
  const LaunchState& launch = *cluster_.launch;
  const Layout& layout = launch.layout;
  const Site& site = launch.sites[siteOf(earlier)];
  const auto on = [&](Channel channel) {
    const Track track = trackOf(layout.rank(earlier), channel, layout.warp(earlier));
    const Time time = layout.time(earlier);
    const bool isOwn = ((earlier ^ stamp_) & layout.clusterMask) == 0;
    return (isOwn ? clock.own.lanesKnown(track, time) : 0) |
           clock.others.lanesKnown(layout.cluster(earlier), track, time);
  };
  const bool isPlainRead = isRead(site.sort) && site.channel == Channel::Immediate;
  return on(site.channel) | (isPlainRead ? on(Channel::Reads) : 0);
}

// A scan that works in place, as thrust::unique does, overwrites what earlier blocks have loaded
// once it sees their relaxed flags. Those were stored after a barrier, when the loads were over.
bool Judge::isSignalledLoad(Cell earlier) const {
  LaunchState& launch = *cluster_.launch;
  const Site& site = launch.sites[siteOf(earlier)];
  return cluster_.order.flagUse().loaded && isRead(site.sort) &&
         site.channel == Channel::Immediate && !isRead(launch.sites[siteOf(stamp_)].sort) &&
         launch.layout.time(earlier) <
             launch.flags.floorAtSignal(earlier & launch.layout.blockMask);
}

bool Judge::isOrdered(Cell earlier, unsigned bytes, unsigned lane) {
  const LaunchState& launch = *cluster_.launch;
  const Layout& layout = launch.layout;
  const BlockOrder& block = cluster_.order.block(layout.rank(stamp_));
  const unsigned warp = layout.warp(stamp_);
  LaneMask lanes = lanesOf(earlier, bytes);
  if (((earlier ^ stamp_) & (kAsynchronous | layout.blockMask)) == 0) {
    if (layout.time(earlier) < block.floor) return true;
    if (layout.warp(earlier) == warp) {
      const WarpOrder& order = block.warps[warp];
      const bool read = isRead(launch.sites[siteOf(earlier)].sort);
      lanes &= ~(1U << lane);
      if (lanes == 0 || layout.time(earlier) < (read ? order.readFloor : order.floor)) return true;
    }
  }
  const View& view = block.viewOf(warp, lane);
  if (&view != lastView_ || (earlier & ~kLaneMask) != lastCell_) {
    lastView_ = &view;
    lastCell_ = earlier & ~kLaneMask;
    lastLanes_ = view.known ? lanesKnown(view.known, earlier) : 0;
    // An acquire only keeps stale lines in the L1 cache from being used, and these go round it.
    if (isStrong(launch.sites[siteOf(stamp_)].sort)) {
      for (const Clock& clock : view.observed) lastLanes_ |= clock ? lanesKnown(clock, earlier) : 0;
    }
    if (isSignalledLoad(earlier)) lastLanes_ = ~LaneMask{0};
  }
  return (lanes & ~lastLanes_) == 0;
}

bool Judge::areMorallyStrong(const AccessEvent& event, Cell earlier) const {
  const LaunchState& launch = *cluster_.launch;
  const Site &first = launch.sites[siteOf(earlier)], &second = launch.sites[siteOf(stamp_)];
  if (!isStrong(first.sort) || !isStrong(second.sort)) return false;
  // By the memory model these do not race. But they pass data as if a warp ran in lockstep.
  if (first.semantics.isVolatile && second.semantics.isVolatile &&
      event.space == MemorySpace::Shared && inOneWarp(launch.layout, earlier, stamp_)) {
    return isFlag(first, second) || cluster_.order.flagUse().polledShared;
  }
  return std::min(first.semantics.scope, second.semantics.scope) >=
         distanceBetween(launch.layout, earlier, stamp_);
}

int Judge::laneInSameStore(const AccessEvent& event, Cell earlier, unsigned lane) const {
  const unsigned other = laneOf(earlier);
  const Cell ignored = kLaneMask | kSharingMask | kEcho | kAllBytes;
  return ((earlier ^ stamp_) & ~ignored) == 0 && other < lane && (event.lanes >> other & 1) != 0 &&
                 event.addresses[other] == event.addresses[lane]
             ? static_cast<int>(other)
             : -1;
}

bool Judge::storesSameValue(const AccessEvent& event, Cell earlier, Address word, unsigned bytes,
                            unsigned lane) const {
  const int other = laneInSameStore(event, earlier, lane);
  for (; bytes != 0; bytes &= bytes - 1) {
    const Address address = word + std::countr_zero(bytes);
    const auto offset = static_cast<unsigned>(address - event.addresses[lane]);
    const volatile std::byte& present = event.contents[address - event.begin];
    if (event.stored.at(lane, offset) != (other >= 0 ? event.stored.at(other, offset) : present))
      return false;
  }
  return true;
}

bool Judge::changesNothing(const AccessEvent& event, Cell earlier, Address word, unsigned bytes,
                           unsigned lane) const {
  LaunchState& launch = *cluster_.launch;
  const Site &first = launch.sites[siteOf(earlier)], &second = launch.sites[siteOf(stamp_)];
  // What copies bring cannot be compared. Where one instruction makes both, indices were clamped.
  if (&first == &second && first.channel == Channel::Copies) return true;
  if (!event.stored || first.kind == AccessKind::Atomic) return false;
  if (!isRead(first.sort) && first.channel != Channel::Immediate) return false;
  if (isRead(first.sort) && event.space == MemorySpace::Shared) {
    // What the block has not written yet is there by chance.
    const Plane* const writes = cluster_.shared[event.ownerRank].pageAt(word).plane(WeakWrite, 0);
    if (writes == nullptr || (*writes)[word / kWordBytes % kPageWords] == 0) return false;
  }
  if (storesSameValue(event, earlier, word, bytes, lane)) return true;
  if (isRead(first.sort) || distanceBetween(launch.layout, earlier, stamp_) != Scope::Device ||
      !launch.hasSeveralWorkers || launch.reporter.hasReported(first, second)) {
    return false;
  }
  const auto end = std::chrono::steady_clock::now() + kLongestStore;
  while (std::chrono::steady_clock::now() < end) {
    std::this_thread::sleep_for(std::chrono::microseconds(20));
    if (storesSameValue(event, earlier, word, bytes, lane)) return true;
  }
  return false;
}

Cell Judge::judge(const AccessEvent& event, Cell earlier, Address word, unsigned bytes,
                  unsigned lane) {
  const LaunchState& launch = *cluster_.launch;
  const Site &first = launch.sites[siteOf(earlier)], &second = launch.sites[siteOf(stamp_)];
  if (siteOf(earlier) == lastReported_ || areMorallyStrong(event, earlier) ||
      isOrdered(earlier, bytes, lane) || isGuessForSwap(first, second) ||
      isGuessForSwap(second, first)) {
    return 0;
  }
  // The last block resets the counter. It has seen the others' updates, so they came before.
  if (first.sort == StrongWrite && second.sort == WeakWrite &&
      distanceBetween(launch.layout, earlier, stamp_) == Scope::Device &&
      cluster_.order.flagUse().hasWatched(event.addresses[lane])) {
    return 0;
  }
  const bool neighbours = inOneWarp(launch.layout, earlier, stamp_);
  if (neighbours && sharingOf(earlier) == Sharing::SameValue &&
      laneInSameStore(event, earlier, lane) < 0) {
    return 0;
  }
  if (isRead(second.sort) && (earlier & kEcho) != 0) return 0;
  const bool sameValue = !isRead(second.sort) && changesNothing(event, earlier, word, bytes, lane);
  if (!sameValue || !launch.reporter.ignoresIrrelevantWrites()) {
    report(event, earlier, word, bytes, lane, sameValue && event.stored);
    return 0;
  }
  if (isRead(first.sort) || second.channel != Channel::Immediate) return 0;
  return neighbours ? cellOf(Sharing::SameValue) | (earlier & kEcho) : kEcho;
}

void Judge::report(const AccessEvent& event, Cell earlier, Address word, unsigned bytes,
                   unsigned lane, bool sameValue) {
  LaunchState& launch = *cluster_.launch;
  const Layout& layout = launch.layout;
  lastReported_ = siteOf(earlier);
  const auto [low, high] = std::minmax({siteOf(earlier), siteOf(stamp_)});
  if (const std::lock_guard lock(launch.mutex);
      !launch.reported.insert((low << kSiteBits | high) << 1 | (sameValue ? 1 : 0)).second) {
    return;
  }
  const bool neighbours = inOneWarp(layout, earlier, stamp_);
  const LaneMask lanes = lanesOf(earlier, bytes), others = lanes & ~(neighbours ? 1U << lane : 0);
  const View& view = cluster_.order.block(event.rank).viewOf(event.warp, lane);
  launch.reporter.report(
      {.event = event,
       .earlier = launch.sites[siteOf(earlier)],
       .later = launch.sites[siteOf(stamp_)],
       .earlierCluster = layout.cluster(earlier),
       .earlierRank = layout.rank(earlier),
       .earlierThread = layout.warp(earlier) * kWarpSize + std::countr_zero(others),
       .lane = lane,
       .address = word + std::countr_zero(bytes),
       .distance = distanceBetween(layout, earlier, stamp_),
       .inOneWarp = neighbours,
       .sameValue = sameValue,
       .lacksOnlyAcquire = std::ranges::any_of(
           view.observed, [&](const Clock& clock) { return lanesKnown(clock, earlier) & lanes; }),
       .hasReadFlags = cluster_.order.flagUse().observed});
}

}  // namespace ocelot::trace::race
