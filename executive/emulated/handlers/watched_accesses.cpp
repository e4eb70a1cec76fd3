#include "executive/emulated/handlers/watched_accesses.h"

#include "executive/emulated/handlers/memory.h"
#include "executive/emulated/machine/access_watch.h"

namespace ocelot::emulated {
namespace {

using executive::inWindow;
using std::uint32_t;
using std::uint64_t;

// Which space an address reaches, and what must be taken off to get the address there.
struct Window {
  MemorySpace space;
  Address base = 0;
};

Window windowAt(AddressSpace space, Address address) {
  if (space == AddressSpace::Shared) return {MemorySpace::Shared};
  if (space == AddressSpace::Local) return {MemorySpace::Local};
  if (space == AddressSpace::Global) return {MemorySpace::Global};
  if (inWindow(address, executive::kSharedWindow))
    return {MemorySpace::Shared, executive::kSharedWindow};
  if (inWindow(address, executive::kLocalWindow))
    return {MemorySpace::Local, executive::kLocalWindow};
  return {inWindow(address, executive::kConstantWindow) ? MemorySpace::Constant
                                                        : MemorySpace::Global};
}

// Sets the contents. False unless the whole range is valid.
bool findContents(const Warp& warp, const Op& op, AccessEvent& event) {
  const uint64_t size = event.end - event.begin;
  if (event.space == MemorySpace::Local) return localBounds(warp, op).hold(event.begin, size);
  if (event.space != MemorySpace::Shared) {
    event.contents = globalBytes(warp, op, event.begin, size, event.kind != AccessKind::Read);
  } else if (event.begin <= kSharedOffsetMask) {
    event.contents = sharedBytes(warp, op, event.begin, size);
  }
  return event.contents != nullptr;
}

enum class Layout : std::uint8_t { Scalar, Narrow, Wide };

// Gives the event to `tell`, if anybody takes it. False, with nothing told, if the access is not
// plainly within one allocation.
template <Layout Lie, class AddressOf, class Tell>
[[gnu::always_inline]] inline bool describe(const Warp& warp, const Op& op, LaneMask lanes,
                                            const AccessShape& shape, AddressOf addressOf,
                                            Tell tell) {
  if (lanes == 0) return true;
  const Address first = addressOf(firstLane(lanes));
  // Narrow addresses that are far apart cannot pass for a valid range.
  if (Lie == Layout::Wide &&
      orOverLanes<uint64_t>(lanes,
                            [&](unsigned lane) { return addressOf(lane) - first + (1U << 30); }) >>
              31 !=
          0) {
    return false;
  }
  const Spread spread = Lie == Layout::Scalar ? Spread{AccessPattern::Uniform, 0, 0, 0}
                                              : spreadOf(lanes, shape.bytes, addressOf);
  if (((first | spread.bits) & (shape.alignment - 1)) != 0) return false;

  const Window window = windowAt(shape.space, first);
  Addresses addresses;
  AccessEvent event = accessEventOf(warp, op, lanes, shape, window.space, addresses);
  event.pattern = spread.pattern;
  event.begin = first - window.base + spread.lowest;
  event.end = first - window.base + spread.highest + shape.bytes;
  if (event.end - event.begin > (1U << 31) || !findContents(warp, op, event)) return false;
  if (!warp.block->launch->hooks.wants(eventsOf(event.space))) return true;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) addresses[lane] = addressOf(lane) - window.base;
  tell(event);
  return true;
}

[[gnu::noinline]] const Op* makeAndRepeat(const Op* op, Warp& warp, const AccessEvent& event) {
  Located located;
  std::byte* const base = const_cast<std::byte*>(event.contents);
  for (const unsigned lane : EachLane{event.lanes})
    located.pointers[lane] = base + (event.addresses[lane] - event.begin);
  located.lanes = event.lanes;
  located.shared = event.space == MemorySpace::Shared ? event.lanes : 0;
  transferLocated(op, located, warp);
  warp.block->launch->hooks.emit(Events::Synchronization, &Generator::observed, event);
  return op + 2;
}

template <Layout Lie, class AddressOf>
[[gnu::always_inline]] inline const Op* watch(const Op* op, Warp& warp, AddressOf addressOf) {
  const executive::Hooks& hooks = warp.block->launch->hooks;
  const Op* next = op + 1;
  const auto tell = [&](const AccessEvent& event) {
    hooks.emit(eventsOf(event.space), &Generator::access, event);
    if (observes(*op->detail, hooks) && event.contents != nullptr)
      next = makeAndRepeat(op, warp, event);
  };
  return describe<Lie>(warp, *op, warp.active, op->detail->memory.shape, addressOf, tell)
             ? next
             : laneByLane(op, warp, warp.registers) + 1;
}

const Op* watchScalar(const Op* op, Warp& warp, std::byte* registers) {
  const Slot slot = op->detail->slots.back();
  const Address address = hasNarrowAddresses(op->detail->memory.shape.space)
                              ? *at<uint32_t>(registers, slot) + op->immediate
                              : *at<Address>(registers, slot) + op->immediate;
  return watch<Layout::Scalar>(op, warp, [=](unsigned) { return address; });
}

template <class T>
const Op* watchRow(const Op* op, Warp& warp, std::byte* registers) {
  const T* const row = at<T>(registers, op->detail->slots.back());
  const auto offset = static_cast<T>(op->immediate);
  constexpr Layout kLayout = sizeof(T) == 4 ? Layout::Narrow : Layout::Wide;
  return watch<kLayout>(op, warp, [=](unsigned lane) -> T { return row[lane] + offset; });
}

template <class Index>
const Op* watchIndexed(const Op* op, Warp& warp, std::byte* registers) {
  const OpDetail& detail = *op->detail;
  const Address base = *at<Address>(registers, detail.slots.back()) + op->immediate;
  const Index* const row = at<Index>(registers, detail.slots[detail.slots.size() - 2]);
  const uint64_t shift = detail.memory.indexShift;
  Addresses addresses;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    addresses[lane] = base + (static_cast<uint64_t>(row[lane]) << shift);
  return watch<Layout::Wide>(op, warp,
                             [row = addresses.data()](unsigned lane) { return row[lane]; });
}

const Op* watchLaneByLane(const Op* op, Warp& warp, std::byte* registers) {
  return laneByLane(op, warp, registers) + 1;
}

bool tellPlainly(const Lanes& lanes, const AccessShape& shape, const uint64_t* addresses) {
  return describe<Layout::Wide>(
      lanes.warp(), lanes.op(), lanes.active(), shape,
      [=](unsigned lane) { return addresses[lane]; },
      [&](const AccessEvent& event) {
        lanes.launch().hooks.emit(eventsOf(event.space), &Generator::access, event);
      });
}

}  // namespace

void watchAccess(const Lanes& lanes, const AccessShape& shape, const uint64_t* addresses) {
  static const auto tell = forThisCpu<tellPlainly>();
  if (!tell(lanes, shape, addresses)) lanes.locate(shape, addresses);
}

bool isWatched(const MemoryOperation& memory, const executive::Hooks& hooks) {
  if (memory.withinFrame) return false;
  switch (memory.shape.space) {
    case AddressSpace::Generic: return hooks.wants(Events::Accesses);
    case AddressSpace::Global: return hooks.wants(Events::GlobalAccesses);
    case AddressSpace::Shared: return hooks.wants(Events::SharedAccesses);
    case AddressSpace::Local: return hooks.wants(Events::LocalAccesses);
    default: return hooks.wants(Events::ConstantAccesses);
  }
}

Handler watchingHandler(const OpDetail& detail) {
  const MemoryOperation& memory = detail.memory;
  if (memory.shape.space == AddressSpace::Parameter) return watchLaneByLane;
  if (memory.indexed) {
    return memory.indexSigned ? forThisCpu<watchIndexed<std::int32_t>>()
                              : forThisCpu<watchIndexed<uint32_t>>();
  }
  if (detail.scalarAddress) return forThisCpu<watchScalar>();
  return hasNarrowAddresses(memory.shape.space) ? forThisCpu<watchRow<uint32_t>>()
                                                : forThisCpu<watchRow<uint64_t>>();
}

}  // namespace ocelot::emulated
