#include "executive/emulated/machine/lanes.h"

#include <fmt/core.h>

#include "executive/emulated/machine/access_faults.h"
#include "executive/emulated/machine/events.h"
#include "executive/emulated/machine/located_events.h"
#include "executive/emulated/machine/places.h"
#include "executive/emulated/machine/spin_probe.h"
#include "executive/memory/pool_marks.h"
#include "executive/recording/launch_watch.h"

namespace ocelot::emulated {
namespace {

bool keepsToItsObject(const Lanes& lanes, Place place, std::uint32_t bytes) {
  const LaunchState& launch = lanes.launch();
  const bool isShared = place.space == MemorySpace::Shared;
  const std::uint64_t address = isShared ? place.address & kSharedOffsetMask : place.address;
  if (const auto object = objectBounds(lanes, place.space)) {
    return object->hold(address, bytes) ||
           (isShared &&
            launch.bounds[lanes.op().detail->memory.objects.otherShared].hold(address, bytes));
  }
  return !launch.hasPools || place.space != MemorySpace::Global ||
         !executive::poolMarks().objectTo(address, bytes);
}

std::byte* bytesAt(const Lanes& lanes, const AccessShape& shape, unsigned lane, Place place) {
  const bool writes = shape.kind != AccessKind::Read;
  if (lanes.launch().checked && !keepsToItsObject(lanes, place, shape.bytes)) return nullptr;
  const Bounds bounds = boundsOf(lanes, place.space);
  switch (place.space) {
    case MemorySpace::Shared: {
      const std::uint64_t tag = place.address >> kSharedOffsetBits,
                          offset = place.address & kSharedOffsetMask;
      if (tag > lanes.cluster().blocks.size() || !bounds.hold(offset, shape.bytes)) return nullptr;
      return (tag == 0 ? lanes.block() : lanes.cluster().blocks[tag - 1]).shared() + offset;
    }
    case MemorySpace::Local:
      if (place.address % LocalMemory::kPiece + shape.bytes > LocalMemory::kPiece) return nullptr;
      return bounds.hold(place.address, shape.bytes) ? lanes.warp().local.at(lane, place.address)
                                                     : nullptr;
    case MemorySpace::Parameter:
      if (writes || !bounds.hold(place.address, shape.bytes)) return nullptr;
      return const_cast<std::byte*>(lanes.launch().request.parameters.data()) + place.address;
    default: break;
  }
  if (place.address - executive::kArenaBase >= executive::kArenaEnd - executive::kArenaBase) {
    return lanes.launch().memory.resolve(place.address, shape.bytes);
  }
  return allPages(lanes).at(place.address).locate(place.address, shape.bytes, writes);
}

std::string coordinates(Dim3 position) {
  return fmt::format("({},{},{})", position.x, position.y, position.z);
}

}  // namespace

const Origin& Lanes::origin() const {
  return *(op_.detail->origin != nullptr ? op_ : *warp_.frame->callSite).detail->origin;
}

WarpEvent Lanes::event() const { return eventOf(warp_, op_, active_); }

Located Lanes::locate(const AccessShape& shape, const std::uint64_t* addresses) const {
  Located located;
  located.lanes = active_;
  located.shared = 0;
  LaneMask faulting = 0;
  for (const unsigned lane : each()) {
    const Place place = placeOf(shape.space, addresses[lane]);
    const bool aligned = (place.address & (shape.alignment - 1)) == 0;
    located.pointers[lane] = aligned ? bytesAt(*this, shape, lane, place) : nullptr;
    if (located.pointers[lane] == nullptr) faulting |= laneBit(lane);
    if (place.space == MemorySpace::Shared) located.shared |= laneBit(lane);
  }
  executive::LaunchWatch* const watch = launch().request.watch;
  if (watch != nullptr && !hasNarrowAddresses(shape.space)) {
    for (const LaneMask part : {active_ & ~faulting, faulting}) {
      if (part != 0) watch->access(addresses, part, shape.bytes, shape.kind, origin());
    }
  }
  if (active_ != 0 && SpinProbe::isWatching(warp_)) {
    const auto [space, address] = placeOf(shape.space, addresses[first()]);
    cluster().state<SpinProbe>().note(*this, shape, located, space, address);
  }
  if (faulting != 0) reportFaults(*this, shape, addresses, faulting);
  if (!shape.announced && launch().hooks.wants(Events::Accesses))
    announceAccess(*this, shape, addresses, located);
  return located;
}

std::byte* Lanes::locate(const AccessShape& shape, unsigned lane, std::uint64_t address) const {
  std::array<std::uint64_t, kWarpSize> addresses;
  addresses[lane] = address;
  return Lanes(warp_, op_, laneBit(lane)).locate(shape, addresses.data()).pointers[lane];
}

void Lanes::fail(executive::LaunchStatus status, std::string_view what) const {
  const WarpEvent where = event();
  launch().recordFailure(
      status, fmt::format("kernel {} failed: {} in thread {} of block {}, at {}",
                          demangle(launch().info.kernel), what, coordinates(where.thread(first())),
                          coordinates(where.block), origin().describe()));
  launch().abort();
}

}  // namespace ocelot::emulated
