#include "trace/race_detector/cluster_order.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace ocelot::trace::race {
namespace {

constexpr LaneMask kAll = ~LaneMask{0};
constexpr std::size_t kMostCommits = 512;
constexpr unsigned kWarpsInGroup = 4;

template <class Visit>
void forEachBit(std::uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<unsigned>(std::countr_zero(bits)));
}

std::uint32_t nearKeyOf(const AccessEvent& event, Address address) {
  constexpr std::uint32_t kShared = 1U << 31;
  return event.space == MemorySpace::Shared ? kShared | event.ownerRank << 24 | address / kWordBytes
                                            : FlagTable::keyOf(address);
}

// The last block to draw a ticket goes on to read the others' results. NVIDIA's guide and samples
// have a fence before the ticket only, so the one after it is not asked for.
bool drawsTicket(const AccessSemantics& semantics) {
  return semantics.operation >= AtomicOperation::Add &&
         semantics.operation <= AtomicOperation::Decrement && !semantics.polls;
}

bool isFlagStore(const AccessEvent& event) {
  return event.kind == AccessKind::Write && event.space == MemorySpace::Global &&
         event.pattern == AccessPattern::Uniform;
}

void add(ClusterClock& clock, const Mark& mark) { clock.add({&mark, 1}); }

}  // namespace

void View::join(const View& other) {
  known.join(other.known);
  for (const Reach reach : {Near, Far}) {
    fenced[reach].join(other.fenced[reach]);
    observed[reach].join(other.observed[reach]);
  }
}

void Commits::add(LaneMask lanes, Time time) {
  if (recent_.size() == kMostCommits) {
    forgotten_ = recent_[kMostCommits / 2 - 1].second;
    recent_.erase(recent_.begin(), recent_.begin() + kMostCommits / 2);
  }
  recent_.emplace_back(lanes, time);
  ++count_;
}

void Commits::complete(LaneMask lanes, std::uint64_t pending, Track track,
                       ClusterClock& clock) const {
  std::array<std::uint32_t, kWarpSize> newer{};
  for (auto commit = recent_.rbegin(); commit != recent_.rend() && lanes != 0; ++commit) {
    LaneMask done = 0;
    forEachBit(commit->first & lanes,
               [&](unsigned lane) { done |= LaneMask{newer[lane]++ == pending} << lane; });
    race::add(clock, {track, done, commit->second});
    lanes &= ~done;
  }
  race::add(clock, {track, lanes, forgotten_});
}

const View& BlockOrder::viewOf(unsigned warp, unsigned lane) const {
  for (const WarpOrder::Group& group : warps[warp].groups) {
    if ((group.lanes >> lane & 1) != 0) return group.view;
  }
  return common;
}

void ClusterOrder::begin(const LaunchInfo& launch, const Layout& layout, std::uint64_t cluster,
                         FlagTable& flags) {
  if (!plain_) {
    for (BlockOrder& block : blocks_) {
      block.common = {};
      block.warpsWithGroups = 0;
      block.arrivals.clear();
      for (WarpOrder& warp : block.warps) {
        warp.groups.clear();
        for (Commits& commits : warp.commits) commits.clear();
      }
    }
    nearFlags_.clear();
    mbarriers_.clear();
    clusterPhases_ = {};
  }
  layout_ = &layout;
  flags_ = &flags;
  cluster_ = cluster;
  gridBarrier_ = 0;
  now_ = 0;
  flagUse_ = {};
  stamped_ = false;
  plain_ = true;
  blocks_.resize(launch.cluster.volume());
  for (BlockOrder& block : blocks_) {
    block.floor = block.gridArrivals = 0;
    block.warps.resize((launch.block.volume() + kWarpSize - 1) / kWarpSize);
    for (WarpOrder& warp : block.warps) warp.floor = warp.readFloor = 0;
  }
}

Time ClusterOrder::tick() {
  if (std::exchange(stamped_, false) && now_ != ~Time{0}) ++now_;
  return now_;
}

View ClusterOrder::gather(unsigned rank, unsigned warp, LaneMask lanes) const {
  const BlockOrder& block = blocks_[rank];
  if (block.warps[warp].groups.empty()) return block.common;
  View all;
  for (const WarpOrder::Group& group : block.warps[warp].groups) {
    if ((group.lanes & lanes) != 0) all.join(group.view);
  }
  return all;
}

View ClusterOrder::snapshot(unsigned rank, unsigned warp, LaneMask lanes) {
  plain_ = false;
  View view = gather(rank, warp, lanes);
  const WarpOrder& order = blocks_[rank].warps[warp];
  const Track track = trackOf(rank, Channel::Immediate, warp);
  const std::array<Mark, 4> marks{{{trackOf(rank, Channel::WholeBlock), kAll, blocks_[rank].floor},
                                   {track, lanes, tick()},
                                   {track, kAll, order.floor},
                                   {trackOf(rank, Channel::Reads, warp), kAll, order.readFloor}}};
  view.known.own.add(marks);
  return view;
}

template <class Change>
void ClusterOrder::update(unsigned rank, unsigned warp, LaneMask lanes, Change change) {
  plain_ = false;
  BlockOrder& block = blocks_[rank];
  std::vector<WarpOrder::Group>& groups = block.warps[warp].groups;
  if (groups.empty()) groups.push_back({kAll, block.common});
  block.warpsWithGroups |= 1U << warp;
  for (std::size_t i = 0, count = groups.size(); i < count; ++i) {
    if ((groups[i].lanes & lanes) == 0) continue;
    if (const LaneMask others = groups[i].lanes & ~lanes)
      groups.push_back({others, groups[i].view});
    groups[i].lanes &= lanes;
    change(groups[i].view);
  }
  for (std::size_t i = groups.size(); i-- > 1;) {
    const auto equal = std::ranges::find(groups, groups[i].view, &WarpOrder::Group::view);
    if (&*equal == &groups[i]) continue;
    equal->lanes |= groups[i].lanes;
    groups.erase(groups.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

void ClusterOrder::arrive(const BarrierEvent& event) {
  blocks_[event.rank].arrivals[event.barrier].join(snapshot(event.rank, event.warp, kAll));
}

// Fences pass through barriers too: all threads often fence, meet, and leave the flag to one.
void ClusterOrder::complete(const BarrierCompletionEvent& event) {
  BlockOrder& block = blocks_[event.rank];
  if (event.wholeBlock) block.floor = tick();
  if (event.wholeBlock && plain_) return;
  View all;
  if (const auto arrivals = block.arrivals.extract(event.barrier)) all = arrivals.mapped();
  if (!event.wholeBlock) {
    forEachBit(event.waited, [&](unsigned warp) { all.join(snapshot(event.rank, warp, kAll)); });
    forEachBit(event.waited, [&](unsigned warp) {
      update(event.rank, warp, kAll, [&](View& view) { view = all; });
    });
    return;
  }
  forEachBit(std::exchange(block.warpsWithGroups, 0), [&](unsigned warp) {
    for (const WarpOrder::Group& group : block.warps[warp].groups) all.join(group.view);
    block.warps[warp].groups.clear();
  });
  block.common.join(all);
  ClusterClock& own = block.common.known.own;
  if (own) add(own, {trackOf(event.rank, Channel::WholeBlock), kAll, block.floor});
  if (own.size() == 1 && block.floor != 0) own = {};
}

// A shuffle or vote orders no stores. But it needs the values that were loaded, and code relies on
// that when one lane then overwrites them.
void ClusterOrder::meet(const WarpEvent& event, bool ordersMemory, bool wholeWarp) {
  WarpOrder& warp = blocks_[event.rank].warps[event.warp];
  if (wholeWarp) {
    warp.readFloor = tick();
    if (ordersMemory) warp.floor = warp.readFloor;
    if (warp.groups.size() <= 1) return;
  }
  const LaneMask lanes = wholeWarp ? kAll : event.lanes;
  View all = gather(event.rank, event.warp, lanes);
  const Channel channel = ordersMemory ? Channel::Immediate : Channel::Reads;
  if (!wholeWarp) add(all.known.own, {trackOf(event.rank, channel, event.warp), lanes, tick()});
  update(event.rank, event.warp, lanes, [&](View& view) { view = all; });
}

void ClusterOrder::fence(const FenceEvent& event) {
  const bool far = event.scope >= Scope::Device;
  if (acquires(event.order)) {
    update(event.rank, event.warp, event.lanes, [far](View& view) {
      view.known.join(std::exchange(view.observed[View::Near], {}));
      if (far) view.known.join(std::exchange(view.observed[View::Far], {}));
    });
  }
  if (!releases(event.order)) return;
  const Clock clock = snapshot(event.rank, event.warp, event.lanes).known;
  update(event.rank, event.warp, event.lanes, [&](View& view) {
    view.fenced[View::Near] = clock;
    if (far) view.fenced[View::Far] = clock;
  });
}

void ClusterOrder::arriveAtGrid(const AccessEvent& event) {
  gridBarrier_ = event.begin;
  ++blocks_[event.rank].gridArrivals;
}

// A block that is slow to leave the grid's barrier sees others arrive at the next one. That is
// chance, so the phases take turns at two flags.
template <class Visit>
void ClusterOrder::forEachFlag(const AccessEvent& event, Visit visit) const {
  if (event.begin == gridBarrier_ && event.space == MemorySpace::Global)
    return visit(gridBarrier_ + Address{blocks_[event.rank].gridArrivals % 2} * kWordBytes);
  Address previous = ~Address{0};
  forEachBit(event.lanes, [&](unsigned lane) {
    const Address address = event.addresses[lane];
    if (std::exchange(previous, address) == address) return;
    for (unsigned offset = 0; offset < event.bytes; offset += kWordBytes) visit(address + offset);
  });
}

void ClusterOrder::publish(const AccessEvent& event) {
  const bool byItself = releases(event.semantics.order);
  if (const Time floor = blocks_[event.rank].floor; floor != 0 && !byItself && isFlagStore(event)) {
    flagUse_.signalled = true;
    flags_->noteSignal(layout_->ofBlock(cluster_, event.rank), floor);
  }
  if (plain_ && !byItself) return;
  const bool farByItself = byItself && event.semantics.scope >= Scope::Device;
  const View view = byItself ? snapshot(event.rank, event.warp, event.lanes)
                             : gather(event.rank, event.warp, event.lanes);
  const Clock& near = byItself ? view.known : view.fenced[View::Near];
  const Clock& far = farByItself ? view.known : view.fenced[View::Far];
  if (!near) return;
  GridClock forAll;
  if (event.space == MemorySpace::Global) {
    forAll = far.others;
    if (!far.own.isAlike(lastReleased_)) lastReleased_ = far.own;
    forAll.add(cluster_, layout_->clusterBits, lastReleased_);
  }
  forEachFlag(event, [&](Address address) {
    nearFlags_[nearKeyOf(event, address)].join(near);
    if (forAll) flags_->release(address, forAll, !farByItself);
  });
}

void ClusterOrder::observe(const AccessEvent& event) {
  const bool global = event.space == MemorySpace::Global;
  flagUse_.observed |= global;
  flagUse_.loaded |= global && event.kind == AccessKind::Read;
  flagUse_.polledShared |= !global && event.semantics.polls && event.semantics.isVolatile;
  if (global && (event.kind == AccessKind::Atomic || event.semantics.polls) &&
      !flagUse_.hasWatched(event.begin)) {
    flagUse_.watched[flagUse_.watches++ % flagUse_.watched.size()] = event.begin;
  }
  const bool anyFar = global && !flags_->empty();
  if (nearFlags_.empty() && !anyFar) return;
  Clock near;
  FlagTable::Released released;
  forEachFlag(event, [&](Address address) {
    if (const auto flag = nearFlags_.find(nearKeyOf(event, address)); flag != nearFlags_.end())
      near.join(flag->second);
    if (anyFar) flags_->collect(address, released);
  });
  const Clock far{{}, released.clock};
  if (!near && !far) return;
  const AccessSemantics& semantics = event.semantics;
  const bool takes =
      acquires(semantics.order) || (drawsTicket(semantics) && (released.byFence || !global));
  update(event.rank, event.warp, event.lanes, [&](View& view) {
    (takes ? view.known : view.observed[View::Near]).join(near);
    (takes && semantics.scope >= Scope::Device ? view.known : view.observed[View::Far]).join(far);
  });
}

Clock ClusterOrder::released(const WarpEvent& event, MemoryOrder order) {
  return releases(order) ? snapshot(event.rank, event.warp, event.lanes).known
                         : gather(event.rank, event.warp, event.lanes).fenced[View::Near];
}

void ClusterOrder::acquire(const WarpEvent& event, MemoryOrder order, const Clock& clock) {
  update(event.rank, event.warp, event.lanes, [&](View& view) {
    (acquires(order) ? view.known : view.observed[View::Near]).join(clock);
  });
}

void ClusterOrder::clusterBarrier(const ClusterBarrierEvent& event) {
  plain_ = false;
  Clock& phase = clusterPhases_[event.phase % 2];
  if (event.arrives) return phase.join(released(event, event.order));
  acquire(event, event.order, phase);
}

void ClusterOrder::mbarrier(const MbarrierEvent& event) {
  using Action = MbarrierEvent::Action;
  plain_ = false;
  Mbarrier& barrier = mbarrierAt(event.ownerRank, event.offset);
  switch (event.action) {
    case Action::Initialize: barrier = {}; return;
    case Action::Arrive: return barrier.arriving.join(released(event, event.order));
    case Action::ArriveAfterCopies:
      barrier.arriving.join(released(event, MemoryOrder::Release));
      return add(barrier.arriving.own,
                 {trackOf(event.rank, Channel::Copies, event.warp), event.lanes, tick()});
    case Action::Pass: return acquire(event, event.order, barrier.completed);
  }
}

void ClusterOrder::completePhase(const MbarrierPhaseEvent& event) {
  plain_ = false;
  Mbarrier& barrier = mbarrierAt(event.rank, event.offset);
  const Cell number = layout_->ofMbarrier(event.offset);
  add(barrier.arriving.own, {trackOf(event.rank, Channel::Mbarrier, layout_->warp(number)),
                             1U << laneOf(number), tick()});
  barrier.completed = barrier.arriving;
}

void ClusterOrder::signal(const AccessEvent& event) {
  const Clock clock = released(event, MemoryOrder::Release);
  mbarrierAt(event.mbarrierRank, event.mbarrierOffset).arriving.join(clock);
}

// The wait is for the products of the whole warpgroup.
void ClusterOrder::waitForProducts(const AsyncGroupEvent& event, ClusterClock& complete) {
  const std::vector<WarpOrder>& warps = blocks_[event.rank].warps;
  const auto commitsOf = [&](unsigned warp) -> const Commits& {
    return warps[warp].commits.back();
  };
  const std::uint64_t own = commitsOf(event.warp).count();
  const std::uint64_t groups = own - std::min<std::uint64_t>(own, event.pending);
  const unsigned first = event.warp - event.warp % kWarpsInGroup;
  for (unsigned warp = first; warp < first + kWarpsInGroup && warp < warps.size(); ++warp) {
    const Commits& commits = commitsOf(warp);
    commits.complete(kAll, commits.count() - std::min(commits.count(), groups),
                     trackOf(event.rank, Channel::Products, warp), complete);
  }
}

void ClusterOrder::asyncGroup(const AsyncGroupEvent& event) {
  using Action = AsyncGroupEvent::Action;
  plain_ = false;
  Commits& commits = blocks_[event.rank].warps[event.warp].commits.at(
      static_cast<unsigned>(event.queue) - static_cast<unsigned>(Completion::CopyGroup));
  if (event.action == Action::Commit) return commits.add(event.lanes, tick());
  ClusterClock complete;
  const auto waitFor = [&](Channel channel) {
    commits.complete(event.lanes, event.pending, trackOf(event.rank, channel, event.warp),
                     complete);
  };
  if (event.queue == Completion::MatrixGroup) {
    waitForProducts(event, complete);
  } else if (event.queue == Completion::CopyGroup) {
    waitFor(Channel::Copies);
  } else {
    waitFor(Channel::BulkReads);
    if (event.action == Action::Wait) waitFor(Channel::BulkWrites);
  }
  update(event.rank, event.warp, event.lanes, [&](View& view) { view.known.own.join(complete); });
}

}  // namespace ocelot::trace::race
