#include "executive/emulated/machine/deadlock.h"

#include "executive/emulated/machine/collectives.h"
#include "executive/emulated/machine/op_search.h"
#include "executive/emulated/machine/spin_probe.h"
#include "executive/emulated/machine/sync_faults.h"

namespace ocelot::emulated {
namespace {

using Waits = std::vector<Wait>;

void addBlocked(const Warp& warp, Waits& waits) {
  for (const Group& group : warp.blocked) {
    Wait& wait = waits.emplace_back(siteOf(warp, *group.frame, group.pc[-1], group.lanes));
    wait.kind = Wait::Kind::WarpOperation;
    wait.members = membersAwaitedBy(group) & warp.alive;
  }
}

std::uint32_t threadsIn(const Block& block, WarpMask warps) {
  std::uint32_t threads = 0;
  for (const unsigned index : EachLane{warps}) threads += std::popcount(block.warps[index].alive);
  return threads;
}

Wait waitAtBarrier(const Warp& warp, const Group& group) {
  const Op* const op = barrierBefore(*group.frame->function, group.pc);
  Wait wait{siteOf(warp, *group.frame, *op, group.lanes), Wait::Kind::BlockBarrier};
  const Block& block = *warp.block;
  for (const unsigned number : EachLane{block.barriersInUse}) {
    const Barrier& barrier = block.barriers[number];
    if (!hasLane(barrier.waiting, warp.index)) continue;
    const bool counted = barrier.expectedWarps != 0;
    wait.barrier = number;
    wait.arrived =
        counted ? std::popcount(barrier.arrived) * kWarpSize : threadsIn(block, barrier.arrived);
    wait.expected = counted ? barrier.expectedWarps * kWarpSize : threadsIn(block, block.alive);
  }
  return wait;
}

Wait waitInLoop(const Warp& warp, const Group& group) {
  const Op& op = *nextInstruction(*group.frame->function, group.pc);
  const Origin* const origin = op.detail->origin;
  // Only the cluster's barrier has a .wait.
  const bool atCluster = origin != nullptr && origin->opcode() == "barrier" &&
                         origin->text().find(".wait") != std::string::npos;
  return {siteOf(warp, *group.frame, op, group.lanes),
          atCluster ? Wait::Kind::ClusterBarrier : Wait::Kind::Loop};
}

void addWarp(const Warp& warp, const SpinProbe& probe, Waits& waits) {
  LaneMask reading = 0;
  for (const Wait& wait : probe.readsOf(warp)) reading |= waits.emplace_back(wait).lanes;
  addBlocked(warp, waits);
  std::vector<Group> groups{{warp.frame, warp.pc, warp.active}};
  groups.insert(groups.end(), warp.ready.begin(), warp.ready.begin() + warp.readyCount);
  groups.insert(groups.end(), warp.yielded.begin(), warp.yielded.end());
  for (Group& group : groups) {
    group.lanes &= ~reading;
    if (group.lanes == 0) continue;
    const bool atBarrier = !hasLane(warp.block->ready, warp.index);
    waits.push_back(atBarrier ? waitAtBarrier(warp, group) : waitInLoop(warp, group));
  }
}

void record(LaunchState& launch, const Waits& waits) {
  launch.recordFailure(executive::LaunchStatus::Failure, {});
  const std::lock_guard lock(launch.mutex);
  if (!launch.waits) launch.waits = std::make_shared<Waits>();
  launch.waits->insert(launch.waits->end(), waits.begin(), waits.end());
}

}  // namespace

void recordWaits(Cluster& cluster) {
  Waits waits;
  for (const Block& block : cluster.blocks) {
    for (const unsigned index : EachLane{block.alive})
      addWarp(block.warps[index], cluster.state<SpinProbe>(), waits);
  }
  record(*cluster.launch, waits);
}

void abortInDeadlock(Cluster& cluster) {
  recordWaits(cluster);
  cluster.launch->abort();
}

void abortInDeadlock(Warp& warp) {
  Waits waits;
  addBlocked(warp, waits);
  record(*warp.block->launch, waits);
  warp.block->launch->abort();
}

}  // namespace ocelot::emulated
