#include "executive/emulated/lowering/access_semantics.h"
#include "executive/emulated/lowering/function_lowering.h"
#include "executive/emulated/lowering/registry.h"
#include "executive/emulated/machine/events.h"
#include "executive/emulated/machine/sync_faults.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/synchronization_events.h"

namespace ocelot::emulated {
namespace {

using std::uint32_t;

enum class Reduction : std::uint8_t { Count, All, Any };

bool watchesSync(const Lowerer& in) {
  return overlap(in.function().linker().watchedEvents(), Events::SyncFaults);
}

// A warp arrives as a whole, once all its live lanes have.
void arrive(Lanes& lanes, uint32_t number, uint32_t threads, LaneMask votes, bool waits) {
  number %= kBarrierCount;
  if (threads % kWarpSize != 0) {
    lanes.fail(executive::LaunchStatus::IllegalInstruction,
               "a barrier for a number of threads that is no multiple of 32");
  }
  if (const executive::Hooks& hooks = lanes.launch().hooks; hooks.wants(Events::Barriers)) {
    hooks.emit(Events::Barriers, &Generator::barrier, BarrierEvent{lanes.event(), number, waits});
  }
  Barrier& barrier = lanes.block().barriers[number];
  barrier.expectedWarps = threads / kWarpSize;
  barrier.votes += std::popcount(votes);
  barrier.voters += std::popcount(lanes.active());
  lanes.block().arrive(barrier, lanes.warp().index, waits);
}

void readReduction(Lowerer& in, Reduction reduction) {
  const Type type = in.takeType({reduction == Reduction::Count ? Type::U32 : Type::Pred});
  in.effect({in.result(0, type)}, {}, [reduction](Lanes& lanes) {
      const Warp& warp = lanes.warp();
      if (reduction == Reduction::Count) return lanes.fill(0, warp.barrierVotes);
      const bool holds = reduction == Reduction::All ? warp.barrierVotes == warp.barrierVoters
                                                     : warp.barrierVotes != 0;
      lanes.setPredicate(0, holds ? kAllLanes : 0);
    }).perThread = false;
}

void lowerBlockBarrier(Lowerer& in) {
  in.take("cta");
  const bool aligned = in.take("aligned") || in.opcode() == Opcode::Bar;
  const unsigned operation = in.requireOneOf({"sync", "arrive", "red"});
  const bool waits = operation != 1, reduces = operation == 2;
  const std::size_t first = reduces ? 1 : 0;
  const bool counted = in.operandCount() > (reduces ? 3 : 1);
  const Value number = in.source(first, Type::U32);
  const Value threads = counted ? in.source(first + 1, Type::U32) : in.constant(0, Width::Word);
  const Value vote =
      reduces ? in.source(counted ? 3 : 2, Type::Pred) : in.constant(0, Width::Predicate);

  if (watchesSync(in)) {
    in.effect({}, {number, threads}, [aligned](Lanes& lanes) {
      checkBarrier(lanes, lanes.source<uint32_t>(0)[lanes.first()] % kBarrierCount,
                   lanes.source<uint32_t>(1)[lanes.first()], aligned);
    });
  }

  const auto known = in.constantOf(number);
  const bool plain = waits && !reduces && !counted && known && *known < kBarrierCount;
  const Value wholeWarp = in.constant(kAllLanes, Width::Word);
  if (plain) {
    Step& step = in.collective({}, {}, wholeWarp,
                               [known](Lanes& lanes) { arrive(lanes, *known, 0, 0, true); });
    step.kind = Step::Kind::Barrier;
    step.immediate = static_cast<std::int32_t>(*known);
    step.extra->rendezvous = "barrier " + std::to_string(*known);
    return;
  }
  in.collective({}, {number, threads, vote}, wholeWarp, [waits](Lanes& lanes) {
      arrive(lanes, lanes.source<uint32_t>(0)[lanes.first()],
             lanes.source<uint32_t>(1)[lanes.first()], lanes.predicate(2), waits);
    }).extra->rendezvous = waits ? "barrier" : "barrier.arrive";
  if (reduces) readReduction(in, static_cast<Reduction>(in.requireOneOf({"popc", "and", "or"})));
}

struct ClusterBarrier final : ClusterState {
  uint32_t phases = 0;  // How many every live thread is known to have arrived at.
};

bool allArrived(const Cluster& cluster, uint32_t phase) {
  for (const Block& block : cluster.blocks) {
    for (const Warp& warp : block.warps) {
      for (const unsigned lane : EachLane{warp.alive}) {
        if (warp.clusterArrivals[lane] < phase) return false;
      }
    }
  }
  return true;
}

void lowerClusterBarrier(Lowerer& in) {
  in.take("aligned");
  in.takeMemoryOrder();
  const MemoryOrder order = semanticsOf(in.instruction()).order;
  const bool arrives = in.requireOneOf({"arrive", "wait"}) == 0;
  if (watchesSync(in))
    in.effect({}, {}, [arrives](Lanes& lanes) { checkClusterBarrier(lanes, arrives); });
  if (arrives) {
    in.effect({}, {}, [order](Lanes& lanes) {
      lanes.cluster().countsArrivals = true;
      for (const unsigned lane : lanes.each()) ++lanes.warp().clusterArrivals[lane];
      announce(lanes, &Generator::clusterBarrier, true, order,
               lanes.warp().clusterArrivals[lanes.first()]);
    });
    return;
  }
  in.waitUntil({}, [order](Lanes& lanes) {
    uint32_t& phases = lanes.cluster().state<ClusterBarrier>().phases;
    if (allArrived(lanes.cluster(), phases + 1)) ++phases;
    LaneMask released = 0;
    for (const unsigned lane : lanes.each()) {
      if (lanes.warp().clusterArrivals[lane] <= phases) released |= laneBit(lane);
    }
    if (released != 0) {
      announce(Lanes(lanes.warp(), lanes.op(), released), &Generator::clusterBarrier, false, order,
               lanes.warp().clusterArrivals[firstLane(released)]);
    }
    return released;
  });
}

void lowerBarrier(Lowerer& in) {
  if (in.take("cluster")) return lowerClusterBarrier(in);
  if (!in.take("warp")) return lowerBlockBarrier(in);
  in.require("sync");
  in.collective({}, {}, in.source(0, Type::B32), [](Lanes& lanes) {
    announce(lanes, &Generator::meeting, true, lanes.active() == lanes.warp().alive);
  });
}

}  // namespace

void registerBarriers(Registry& registry) {
  registry.add({Opcode::Bar, Opcode::Barrier}, lowerBarrier);
}

}  // namespace ocelot::emulated
