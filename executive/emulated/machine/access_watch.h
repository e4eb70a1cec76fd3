// Describes a warp's access to the hooks, all lanes at once.
#pragma once

#include <algorithm>

#include "executive/emulated/handlers/address_forms.h"
#include "executive/emulated/machine/events.h"
#include "ocelot/trace/access_events.h"

namespace ocelot::emulated {

struct alignas(64) Addresses : std::array<std::uint64_t, kWarpSize> {};

constexpr Events eventsOf(MemorySpace space) {
  switch (space) {
    case MemorySpace::Global: return Events::GlobalAccesses;
    case MemorySpace::Shared: return Events::SharedAccesses;
    case MemorySpace::Local: return Events::LocalAccesses;
    default: return Events::ConstantAccesses;
  }
}

// Whether the op's access is to be repeated to Generator::observed.
inline bool observes(const OpDetail& detail, const executive::Hooks& hooks) {
  return (detail.semantics.order != MemoryOrder::Weak || detail.semantics.bypassesL1) &&
         detail.resultCount != 0 && hooks.wants(Events::Synchronization);
}

// For an access in the block's own memory. Its pattern, range and contents are left to be set.
inline AccessEvent accessEventOf(const Warp& warp, const Op& op, LaneMask lanes,
                                 const AccessShape& shape, MemorySpace space,
                                 const Addresses& addresses) {
  const OpDetail& detail = *op.detail;
  const bool stores = shape.kind == AccessKind::Write && detail.memory.plainElementBytes != 0;
  AccessSemantics semantics = detail.semantics;
  // The source of a multicast and a tensor's map have no one barrier to wait at.
  if (semantics.completion == Completion::Mbarrier && shape.signals == 0)
    semantics.completion = Completion::Immediate;
  // With any member left out, the compiler would first clear them all, and slowly.
  return {eventOf(warp, op, lanes),
          space,
          shape.kind,
          shape.bytes,
          addresses,
          AccessPattern::Scattered,
          0,
          0,
          nullptr,
          {stores ? warp.registers : nullptr, detail.slots.data(), detail.memory.plainElementBytes},
          semantics,
          warp.block->rank,
          warp.block->slot.number(),
          0,
          0};
}

// How the lanes' addresses lie around that of the first.
struct Spread {
  AccessPattern pattern;
  std::int32_t lowest, highest;
  std::uint32_t bits;  // The bitwise or of all the distances.
};

// No address may be 2^30 or more from the first.
template <class AddressOf>
[[gnu::always_inline]] inline Spread spreadOf(LaneMask lanes, std::uint32_t bytes,
                                              AddressOf addressOf) {
  const unsigned first = firstLane(lanes), last = std::bit_width(lanes) - 1;
  const auto start = static_cast<std::uint32_t>(addressOf(first));
  const auto distanceOf = [&](unsigned lane) {
    return static_cast<std::uint32_t>(addressOf(lane)) - start;
  };
  const bool neighbours = ((lanes >> first) & ((lanes >> first) + 1)) == 0;
  if (first != last && neighbours && distanceOf(last) == (last - first) * bytes &&
      orOverLanes<std::uint32_t>(
          lanes, [&](unsigned lane) { return distanceOf(lane) ^ (lane - first) * bytes; }) == 0) {
    return {AccessPattern::Consecutive, 0, static_cast<std::int32_t>(distanceOf(last)), bytes};
  }
  std::int32_t lowest = 0, highest = 0, bits = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const auto distance = static_cast<std::int32_t>(
        distanceOf(lane) & -static_cast<std::uint32_t>((lanes & kLaneBits<LaneMask>[lane]) != 0));
    lowest = std::min(lowest, distance);
    highest = std::max(highest, distance);
    bits |= distance;
  }
  return {bits == 0 ? AccessPattern::Uniform : AccessPattern::Scattered, lowest, highest,
          static_cast<std::uint32_t>(bits)};
}

// Tells the hooks of an access that is made in another way, and reports any fault.
void watchAccess(const Lanes& lanes, const AccessShape& shape, const std::uint64_t* addresses);

// Tells Generator::observed of an access that Lanes::locate has found.
void announceObserved(const Lanes& lanes, const AccessShape& shape, const std::uint64_t* addresses,
                      const Located& located);

}  // namespace ocelot::emulated
