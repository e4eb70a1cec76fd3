// Notices synchronisation that PTX leaves undefined. Only for launches that watch it.
#pragma once

#include "executive/emulated/machine/lanes.h"
#include "ocelot/trace/sync_fault_events.h"

namespace ocelot::emulated {

ThreadSite siteOf(const Warp& warp, const Frame& frame, const Op& op, LaneMask lanes);
void raiseSyncFault(const Lanes& lanes, SyncFault fault, std::uint32_t value = 0,
                    const ThreadSite* other = nullptr, std::uint32_t otherValue = 0);

// Each is called as the lanes reach the instruction.
void checkMemberMasks(const Lanes& lanes, const LaneMask* masks);
void checkBarrier(const Lanes& lanes, unsigned number, std::uint32_t threads, bool aligned);
void checkClusterBarrier(const Lanes& lanes, bool arrives);
void checkMbarriers(const Lanes& lanes, const Located& located);
// `count` is that of mbarrier.init; mbarrier.inval has none.
void noteMbarrierSetUp(const Lanes& lanes, unsigned lane, const std::byte* place,
                       std::optional<std::uint32_t> count);

}  // namespace ocelot::emulated
