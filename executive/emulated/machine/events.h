// Raising events from running warps.
#pragma once

#include "executive/emulated/machine/lanes.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/warp_events.h"

namespace ocelot::emulated {

inline BlockEvent eventOf(const Block& block) {
  const Cluster& cluster = *block.cluster;
  return {block.launch->info,  block.position(), cluster.worker,
          block.slot.number(), block.rank,       cluster.blocks.front().slot.number()};
}

inline WarpEvent eventOf(const Warp& warp, const Op& op, LaneMask lanes) {
  const CallSite* const call = warp.frame->caller != nullptr ? &warp.frame->call : nullptr;
  // In a function that the host defines, the call stands for the instruction.
  const Origin* const origin = op.detail->origin;
  return {eventOf(*warp.block),
          warp.index,
          lanes,
          origin != nullptr ? *origin : *warp.frame->call.instruction,
          origin != nullptr ? call : warp.frame->call.caller,
          &warp.followers};
}

// Raises an event of Events::Synchronization, if anybody takes those.
template <class Event, class... Members>
void announce(const Lanes& lanes, void (Generator::*callback)(const Event&), Members... members) {
  const executive::Hooks& hooks = lanes.launch().hooks;
  if (!hooks.wants(Events::Synchronization)) return;
  hooks.emit(Events::Synchronization, callback, Event{lanes.event(), members...});
}

template <class Event, class... Members>
void announce(const Block& block, void (Generator::*callback)(const Event&), Members... members) {
  const executive::Hooks& hooks = block.launch->hooks;
  if (!hooks.wants(Events::Synchronization)) return;
  hooks.emit(Events::Synchronization, callback, Event{eventOf(block), members...});
}

}  // namespace ocelot::emulated
