// Where an access leads, and how far it may reach there.
#pragma once

#include <optional>

#include "executive/emulated/handlers/address_forms.h"
#include "executive/emulated/machine/lanes.h"
#include "executive/launch.h"
#include "executive/memory/device_memory.h"
#include "ocelot/trace/launch_info.h"

namespace ocelot::emulated {

// An address that is no longer generic. In constant memory it keeps its window.
struct Place {
  MemorySpace space;
  std::uint64_t address;
};

inline Place placeOf(AddressSpace space, std::uint64_t address) {
  switch (space) {
    case AddressSpace::Shared: return {MemorySpace::Shared, static_cast<std::uint32_t>(address)};
    case AddressSpace::Local: return {MemorySpace::Local, static_cast<std::uint32_t>(address)};
    case AddressSpace::Parameter:
      return {MemorySpace::Parameter, static_cast<std::uint32_t>(address)};
    case AddressSpace::Constant: return {MemorySpace::Constant, address};
    case AddressSpace::Global: return {MemorySpace::Global, address};
    case AddressSpace::Generic: break;
  }
  if (address < executive::kDeviceZone) {
    for (const AddressSpace window : {AddressSpace::Shared, AddressSpace::Local,
                                      AddressSpace::Parameter, AddressSpace::Constant}) {
      if (executive::inWindow(address, windowOf(window))) return placeOf(window, address);
    }
  }
  return {MemorySpace::Global, address};
}

inline Bounds boundsOf(const Lanes& lanes, MemorySpace space) {
  const Warp& warp = lanes.warp();
  switch (space) {
    case MemorySpace::Shared: return {warp.sharedBegin, warp.sharedSize};
    case MemorySpace::Local:
      return {
          0, lanes.op().detail->memory.withinFrame ? warp.frame->localEnd : warp.frame->localLimit};
    case MemorySpace::Parameter: return {0, lanes.launch().request.parameters.size()};
    default: return {};
  }
}

// A warp's own table holds only what it may reach without telling the launch's watch.
inline const executive::PageTable& allPages(const Lanes& lanes) {
  return lanes.launch().memory.pages(lanes.launch().info.device);
}

// Of the object that the address was derived from, if that is known.
inline std::optional<Bounds> objectBounds(const Lanes& lanes, MemorySpace space) {
  const ObjectIndices& objects = lanes.op().detail->memory.objects;
  const std::vector<Bounds>& bounds = lanes.launch().bounds;
  switch (space) {
    case MemorySpace::Shared:
      return objects.shared != kAnyShared ? std::optional(bounds[objects.shared]) : std::nullopt;
    case MemorySpace::Local:
      if (objects.local == kAnyLocal) return std::nullopt;
      return localBounds(lanes.warp(), lanes.op());
    case MemorySpace::Parameter: return std::nullopt;
    default:
      return bounds[objects.global].strict ? std::optional(bounds[objects.global]) : std::nullopt;
  }
}

// Calls `visit` with each set of lanes for which `keyOf` is equal.
template <class KeyOf, class Visit>
void forEachKindOfLane(LaneMask lanes, KeyOf keyOf, Visit visit) {
  while (lanes != 0) {
    const auto key = keyOf(firstLane(lanes));
    LaneMask alike = 0;
    for (const unsigned lane : EachLane{lanes}) alike |= keyOf(lane) == key ? laneBit(lane) : 0;
    lanes &= ~alike;
    visit(alike);
  }
}

}  // namespace ocelot::emulated
