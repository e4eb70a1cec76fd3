#include "executive/emulated/machine/lanes.h"

#include <fmt/core.h>

#include "executive/emulated/machine/access_watch.h"
#include "executive/emulated/machine/spin_probe.h"
#include "executive/launch.h"
#include "executive/memory/device_memory.h"
#include "executive/memory/granule.h"
#include "executive/memory/pool_marks.h"
#include "executive/recording/launch_watch.h"
#include "ocelot/trace/access_events.h"
#include "ocelot/trace/generator.h"

namespace ocelot::emulated {
namespace {

using executive::inWindow;
using executive::LaunchStatus;

// In accesses by a warp. It ends a loop that runs for ever on the zeros of suppressed loads.
constexpr std::uint64_t kMostFaults = std::uint64_t{1} << 22;

struct Place {
  MemorySpace space;
  std::uint64_t address;
};

Place placeOf(AddressSpace space, std::uint64_t address) {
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
      if (inWindow(address, windowOf(window))) return placeOf(window, address);
    }
  }
  return {MemorySpace::Global, address};
}

Bounds boundsOf(const Lanes& lanes, MemorySpace space) {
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
const executive::PageTable& allPages(const Lanes& lanes) {
  return lanes.launch().memory.pages(lanes.launch().info.device);
}

// Of the object that the address was derived from, if that is known.
std::optional<Bounds> objectBounds(const Lanes& lanes, MemorySpace space) {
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

std::optional<BaseRange> baseOf(const Lanes& lanes, const AccessEvent& access) {
  const std::optional<Bounds> object = objectBounds(lanes, access.space);
  if (lanes.launch().hasPools && access.space == MemorySpace::Global) {
    const executive::PoolMarks& marks = executive::poolMarks();
    const auto piece =
        object ? marks.pieceAt(object->begin)
               : marks.objectTo(access.addresses[firstLane(access.lanes)], access.bytes);
    if (piece) return BaseRange{piece->begin, piece->size, true, piece->released};
  }
  return object ? std::optional(BaseRange{object->begin, object->size}) : std::nullopt;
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

FaultKind faultAt(const AccessShape& shape, Place place) {
  if (place.address % shape.alignment != 0) return FaultKind::Misaligned;
  const bool readOnly =
      place.space == MemorySpace::Parameter || inWindow(place.address, executive::kConstantWindow);
  return readOnly && shape.kind != AccessKind::Read ? FaultKind::ReadOnly : FaultKind::OutOfBounds;
}

std::string describeFault(const AccessEvent& access, FaultKind kind) {
  const std::uint64_t address = access.addresses[firstLane(access.lanes)];
  if (kind == FaultKind::InvalidFree) return fmt::format("an invalid free of {:#x}", address);
  constexpr std::array kSpaces{"global", "shared", "local", "constant", "parameter"};
  constexpr std::array kKinds{"read", "write", "atomic access"};
  return fmt::format("{} {} {} of {} bytes at {:#x}",
                     kind == FaultKind::Misaligned ? "a misaligned" : "an invalid",
                     kSpaces[static_cast<std::size_t>(access.space)],
                     kKinds[static_cast<std::size_t>(access.kind)], access.bytes, address);
}

std::vector<SpaceVariable> variablesIn(const Lanes& lanes, MemorySpace space) {
  const LaunchState& launch = lanes.launch();
  std::vector<SpaceVariable> variables;
  if (space == MemorySpace::Parameter) variables = launch.code.parameterVariables;
  if (space == MemorySpace::Shared) {
    variables = launch.code.sharedVariables;
    for (SpaceVariable& variable : variables) {
      if (variable.size == 0)
        variable = {variable.name, launch.code.dynamicSharedOffset, launch.info.dynamicSharedBytes};
    }
  }
  if (space == MemorySpace::Local) {
    for (const Frame* frame = lanes.warp().frame; frame != nullptr; frame = frame->caller) {
      for (const SpaceVariable& variable : frame->function->local.variables) {
        variables.push_back({variable.name, frame->localBase + variable.offset, variable.size});
      }
    }
  }
  return variables;
}

// Bounds are exact for all kernels if any is checked, but only that one should fail for it.
bool isInPadding(const Lanes& lanes, const AccessEvent& access) {
  if (access.space != MemorySpace::Global) return false;
  const executive::PageTable& pages = lanes.launch().memory.pages(lanes.launch().info.device);
  for (const unsigned lane : EachLane{access.lanes}) {
    const executive::PageTable::Entry& page = pages.at(access.addresses[lane]);
    const std::uint64_t offset = access.addresses[lane] - page.begin;
    const std::uint64_t padded = executive::alignUp(page.size, executive::kAllocationGranule);
    if (offset >= padded || offset + access.bytes <= page.size) return false;
  }
  return true;
}

void reportFault(const Lanes& lanes, const AccessEvent& access, FaultKind kind,
                 std::uint32_t alignment) {
  LaunchState& launch = lanes.launch();
  const LaunchStatus status = kind == FaultKind::Misaligned ? LaunchStatus::MisalignedAddress
                                                            : LaunchStatus::IllegalAddress;
  // A GPU does not notice a read beyond a constant variable.
  if (!launch.checked && access.space == MemorySpace::Constant && kind == FaultKind::OutOfBounds)
    return;
  if (!launch.checked && kind == FaultKind::OutOfBounds && isInPadding(lanes, access)) return;
  if (!launch.checked)
    Lanes(lanes.warp(), lanes.op(), access.lanes).fail(status, describeFault(access, kind));

  std::vector<const InstructionInfo*> callers;
  for (const Frame* frame = lanes.warp().frame; frame != nullptr; frame = frame->caller) {
    const Origin* call = frame->callSite != nullptr ? frame->callSite->detail->origin : nullptr;
    if (call != nullptr && call != &access.instruction) callers.push_back(call);
  }
  const std::vector<SpaceVariable> variables = variablesIn(lanes, access.space);
  const Bounds bounds = boundsOf(lanes, access.space);
  launch.hooks.emit(Events::Faults, &Generator::fault,
                    FaultEvent{access, kind, alignment, bounds.begin, bounds.begin + bounds.size,
                               variables, callers, baseOf(lanes, access)});
  const std::uint64_t earlier = launch.faults.fetch_add(1, std::memory_order_relaxed);
  if (earlier == 0) launch.recordFailure(status, {});
  if (earlier >= kMostFaults) launch.abort();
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

void reportFaults(const Lanes& lanes, const AccessShape& shape, const std::uint64_t* addresses,
                  LaneMask faulting) {
  std::array<Place, kWarpSize> places{};
  std::array<std::uint64_t, kWarpSize> reported{};
  for (const unsigned lane : EachLane{faulting}) {
    places[lane] = placeOf(shape.space, addresses[lane]);
    reported[lane] = places[lane].address;
    // A fault in another block's shared memory is explained by its offset there.
    const std::size_t blocks = lanes.cluster().blocks.size();
    if (places[lane].space == MemorySpace::Shared && blocks > 1 &&
        reported[lane] >> kSharedOffsetBits <= blocks) {
      reported[lane] &= kSharedOffsetMask;
    }
  }
  const auto kindOf = [&](unsigned lane) {
    return std::pair(places[lane].space, faultAt(shape, places[lane]));
  };
  forEachKindOfLane(faulting, kindOf, [&](LaneMask alike) {
    const auto [space, fault] = kindOf(firstLane(alike));
    AccessEvent event{lanes.event(), space, shape.kind, shape.bytes, reported};
    event.lanes = alike;
    reportFault(lanes, event, fault, shape.alignment);
  });
}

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

std::string coordinates(Dim3 position) {
  return fmt::format("({},{},{})", position.x, position.y, position.z);
}

}  // namespace

const Origin& Lanes::origin() const {
  return *(op_.detail->origin != nullptr ? op_ : *warp_.frame->callSite).detail->origin;
}

WarpEvent Lanes::event() const { return eventOf(warp_, op_, active_); }

void announceObserved(const Lanes& lanes, const AccessShape& shape, const std::uint64_t* addresses,
                      const Located& located) {
  announceLocated(lanes, shape, addresses, located, true);
}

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
    announceLocated(*this, shape, addresses, located, false);
  return located;
}

std::byte* Lanes::locate(const AccessShape& shape, unsigned lane, std::uint64_t address) const {
  std::array<std::uint64_t, kWarpSize> addresses;
  addresses[lane] = address;
  return Lanes(warp_, op_, laneBit(lane)).locate(shape, addresses.data()).pointers[lane];
}

void Lanes::fault(FaultKind kind, const AccessShape& shape, unsigned lane,
                  std::uint64_t address) const {
  const Place place = placeOf(shape.space, address);
  std::array<std::uint64_t, kWarpSize> addresses{};
  addresses[lane] = place.address;
  AccessEvent access{event(), place.space, shape.kind, shape.bytes, addresses};
  access.lanes = laneBit(lane);
  reportFault(*this, access, kind, shape.alignment);
}

void Lanes::fail(LaunchStatus status, std::string_view what) const {
  const WarpEvent where = event();
  launch().recordFailure(
      status, fmt::format("kernel {} failed: {} in thread {} of block {}, at {}",
                          demangle(launch().info.kernel), what, coordinates(where.thread(first())),
                          coordinates(where.block), origin().describe()));
  launch().abort();
}

}  // namespace ocelot::emulated
