// What the instructions that use an mbarrier, and the copies that tell one, have in common.
#pragma once

#include "executive/emulated/machine/lanes.h"

namespace ocelot::emulated {

[[noreturn]] void failOnMbarrierOverflow(const Lanes& lanes);

// The lanes' mbarriers, which must be in shared memory. A lane at fault gets null.
Located locateMbarriers(const Lanes& lanes, AddressSpace space, const std::uint64_t* addresses,
                        AccessKind kind = AccessKind::Atomic);

inline bool isInSharedMemoryOf(const Warp& warp, const std::byte* place) {
  return place >= warp.shared && place < warp.shared + warp.sharedBegin + warp.sharedSize;
}

// The block whose shared memory holds the mbarrier.
Block& ownerOf(Cluster& cluster, const std::byte* barrier);
// Tells the hooks that the mbarrier has completed a phase.
void announcePhase(Cluster& cluster, const std::byte* barrier);

}  // namespace ocelot::emulated
