// The events of accesses that go lane by lane. Those of the fast paths are in
// handlers/watched_accesses.cpp.
#include "executive/emulated/machine/located_events.h"

#include "executive/emulated/machine/access_watch.h"
#include "executive/emulated/machine/places.h"

namespace ocelot::emulated {
namespace {

unsigned ownerOf(const Lanes& lanes, std::uint64_t sharedAddress) {
  const auto tag = static_cast<unsigned>(sharedAddress >> kSharedOffsetBits);
  return tag == 0 || tag > lanes.cluster().blocks.size() ? lanes.block().rank : tag - 1;
}

// Where it starts, or 0 if the address is an offset.
Address allocationOf(const Lanes& lanes, Address address) {
  if (address < executive::kWindowSize) return 0;
  if (const Address begin = allPages(lanes).at(address).begin) return begin;
  const auto registered = lanes.launch().memory.find(address);
  return registered ? registered->address : 0;
}

void setRange(AccessEvent& event) {
  const unsigned first = firstLane(event.lanes);
  Address lowest = event.addresses[first], highest = lowest;
  bool consecutive = true;
  unsigned next = first;
  for (const unsigned lane : EachLane{event.lanes}) {
    lowest = std::min(lowest, event.addresses[lane]);
    highest = std::max(highest, event.addresses[lane]);
    consecutive &= lane == next++ && event.addresses[lane] - event.addresses[first] ==
                                         std::uint64_t{lane - first} * event.bytes;
  }
  event.begin = lowest;
  event.end = highest + event.bytes;
  event.pattern = lowest == highest ? AccessPattern::Uniform
                  : consecutive     ? AccessPattern::Consecutive
                                    : AccessPattern::Scattered;
}

void addMbarrier(AccessEvent& event, const Lanes& lanes, const AccessShape& shape) {
  if (shape.ofMbarrier) {
    const bool initializes = shape.kind == AccessKind::Write;
    event.semantics = {initializes ? MemoryOrder::Weak : MemoryOrder::Relaxed, Scope::Cluster,
                       AtomicOperation::Mbarrier};
  }
  event.mbarrierRank = ownerOf(lanes, shape.signals);
  event.mbarrierOffset = shape.signals & kSharedOffsetMask;
}

// Raises an event for each allocation that the lanes with a pointer reach.
void announceLocated(const Lanes& lanes, const AccessShape& shape, const std::uint64_t* addresses,
                     const Located& located, bool isRepetition) {
  std::array<std::pair<MemorySpace, Address>, kWarpSize> homes;
  Addresses reported{};
  LaneMask valid = 0;
  for (const unsigned lane : lanes.each()) {
    if (located.pointers[lane] == nullptr) continue;
    valid |= laneBit(lane);
    const auto [space, address] = placeOf(shape.space, addresses[lane]);
    const bool isShared = space == MemorySpace::Shared;
    reported[lane] = isShared ? address & kSharedOffsetMask : address;
    homes[lane] = {space, isShared ? ownerOf(lanes, address) : allocationOf(lanes, address)};
  }
  const executive::Hooks& hooks = lanes.launch().hooks;
  const auto homeOf = [&](unsigned lane) { return homes[lane]; };
  forEachKindOfLane(valid, homeOf, [&](LaneMask alike) {
    const unsigned first = firstLane(alike);
    const auto [space, home] = homes[first];
    if (!hooks.wants(eventsOf(space))) return;
    AccessEvent event = accessEventOf(lanes.warp(), lanes.op(), alike, shape, space, reported);
    setRange(event);
    if (space != MemorySpace::Local)
      event.contents = located.pointers[first] - (reported[first] - event.begin);
    if (space == MemorySpace::Shared) {
      event.ownerRank = home;
      event.ownerSlot = lanes.cluster().blocks[home].slot.number();
    }
    addMbarrier(event, lanes, shape);
    if (isRepetition) return hooks.emit(Events::Synchronization, &Generator::observed, event);
    hooks.emit(eventsOf(space), &Generator::access, event);
  });
}

}  // namespace

void announceAccess(const Lanes& lanes, const AccessShape& shape, const std::uint64_t* addresses,
                    const Located& located) {
  announceLocated(lanes, shape, addresses, located, false);
}

void announceObserved(const Lanes& lanes, const AccessShape& shape, const std::uint64_t* addresses,
                      const Located& located) {
  announceLocated(lanes, shape, addresses, located, true);
}

}  // namespace ocelot::emulated
