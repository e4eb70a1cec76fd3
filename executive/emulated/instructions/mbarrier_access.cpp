#include "executive/emulated/instructions/mbarrier_access.h"

#include <algorithm>

#include "executive/emulated/machine/events.h"
#include "executive/emulated/machine/mbarrier.h"
#include "executive/emulated/machine/sync_faults.h"
#include "ocelot/trace/synchronization_events.h"

namespace ocelot::emulated {

void failOnMbarrierOverflow(const Lanes& lanes) {
  if (LaunchState& launch = lanes.launch(); launch.watchesSync) {
    raiseSyncFault(lanes, SyncFault::MbarrierOverflow);
    launch.recordFailure(executive::LaunchStatus::Failure, {});
  }
  lanes.fail(executive::LaunchStatus::Failure,
             "an mbarrier has more arrivals than it expects, or over 2^20 - 1 outstanding bytes");
}

Block& ownerOf(Cluster& cluster, const std::byte* barrier) {
  return *std::ranges::find_if(cluster.blocks, [barrier](const Block& block) {
    return isInSharedMemoryOf(block.warps.front(), barrier);
  });
}

void announcePhase(Cluster& cluster, const std::byte* barrier) {
  Block& owner = ownerOf(cluster, barrier);
  announce(owner, &Generator::mbarrierPhase, static_cast<std::uint32_t>(barrier - owner.shared()));
}

Located locateMbarriers(const Lanes& lanes, AddressSpace space, const std::uint64_t* addresses,
                        AccessKind kind) {
  const Located located = lanes.locate(
      {.space = space, .kind = kind, .bytes = sizeof(Mbarrier), .ofMbarrier = true}, addresses);
  for (const unsigned lane : EachLane{lanes.active() & ~located.shared}) {
    if (located.pointers[lane] == nullptr) continue;
    lanes.fail(executive::LaunchStatus::IllegalInstruction, "an mbarrier is not in shared memory");
  }
  return located;
}

}  // namespace ocelot::emulated
