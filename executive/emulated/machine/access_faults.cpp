#include "executive/emulated/machine/access_faults.h"

#include <fmt/core.h>

#include "executive/emulated/machine/places.h"
#include "executive/memory/granule.h"
#include "executive/memory/pool_marks.h"
#include "ocelot/trace/access_events.h"
#include "ocelot/trace/generator.h"

namespace ocelot::emulated {
namespace {

using executive::inWindow;
using executive::LaunchStatus;

// In accesses by a warp. It ends a loop that runs for ever on the zeros of suppressed loads.
constexpr std::uint64_t kMostFaults = std::uint64_t{1} << 22;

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
  const executive::PageTable& pages = allPages(lanes);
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

}  // namespace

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

void Lanes::fault(FaultKind kind, const AccessShape& shape, unsigned lane,
                  std::uint64_t address) const {
  const Place place = placeOf(shape.space, address);
  std::array<std::uint64_t, kWarpSize> addresses{};
  addresses[lane] = place.address;
  AccessEvent access{event(), place.space, shape.kind, shape.bytes, addresses};
  access.lanes = laneBit(lane);
  reportFault(*this, access, kind, shape.alignment);
}

}  // namespace ocelot::emulated
