#include "executive/emulated/handlers/memory.h"

#include <cstring>

#include "executive/emulated/handlers/address_forms.h"
#include "executive/emulated/handlers/lanewise.h"
#include "executive/emulated/machine/access_watch.h"
#include "executive/emulated/machine/lanes.h"
#include "executive/launch.h"

namespace ocelot::emulated {
namespace {

using std::uint32_t;
using std::uint64_t;

uint64_t addressOfLane(const Op* op, std::byte* registers, unsigned lane) {
  const OpDetail& detail = *op->detail;
  const MemoryOperation& memory = detail.memory;
  const unsigned cell = detail.scalarAddress ? 0 : lane;
  if (hasNarrowAddresses(memory.shape.space))
    return at<uint32_t>(registers, detail.slots.back())[cell] + op->immediate;
  const uint64_t base = at<uint64_t>(registers, detail.slots.back())[cell] + op->immediate;
  if (!memory.indexed) return base;
  const uint32_t index = at<uint32_t>(registers, detail.slots[detail.slots.size() - 2])[lane];
  return base +
         ((memory.indexSigned ? static_cast<uint64_t>(static_cast<std::int32_t>(index)) : index)
          << memory.indexShift);
}

// Which lane of an atomic comes first, and which of a conflicting store wins, is not defined.
[[gnu::noinline]] void transferInSeededOrder(const OpDetail& detail, Located located, Warp& warp) {
  std::array<std::uint8_t, kWarpSize> order;
  std::size_t count = 0;
  for (const unsigned lane : EachLane{located.lanes}) order[count++] = lane;
  warp.block->cluster->random.shuffle(order.data(), count);
  for (const unsigned lane : std::span(order).first(count)) {
    located.lanes = laneBit(lane);
    detail.memory.transfer(located, warp.registers, detail.slots.data());
  }
}

}  // namespace

const Op* transferLocated(const Op* op, Located& located, Warp& warp) {
  std::byte* const registers = warp.registers;
  const OpDetail& detail = *op->detail;
  if (detail.scalarResults) {
    located.pointers[0] = located.pointers[firstLane(located.lanes)];
    located.lanes = 1;
    for (const Slot slot : detail.slots.first(detail.resultCount))
      *at<uint64_t>(registers, slot) = 0;
  }
  if (warp.shufflesLanes && detail.memory.shape.kind != AccessKind::Read) {
    transferInSeededOrder(detail, located, warp);
  } else {
    detail.memory.transfer(located, registers, detail.slots.data());
  }
  return op + 1;
}

[[gnu::noinline]] const Op* laneByLane(const Op* op, Warp& warp, std::byte* registers) {
  const Lanes lanes(warp, *op, warp.active);
  std::array<uint64_t, kWarpSize> addresses;
  for (const unsigned lane : lanes.each()) addresses[lane] = addressOfLane(op, registers, lane);
  const Located located = lanes.locate(op->detail->memory.shape, addresses.data());
  alignas(16) std::array<std::array<std::byte, 16>, kWarpSize> nowhere;
  Located reached = located;
  for (const unsigned lane : lanes.each()) {
    if (reached.pointers[lane] == nullptr) reached.pointers[lane] = (nowhere[lane] = {}).data();
  }
  transferLocated(op, reached, warp);
  if (observes(*op->detail, lanes.launch().hooks))
    announceObserved(lanes, op->detail->memory.shape, addresses.data(), located);
  return op + 1;
}

namespace {

// What a form declines. In unoptimised code, most of that is generic pointers to local variables.
const Op* declinedAccess(const Op* op, Warp& warp, std::byte* registers) {
  const OpDetail& detail = *op->detail;
  const AccessShape& shape = detail.memory.shape;
  if (shape.space != AddressSpace::Generic || detail.memory.indexed)
    return laneByLane(op, warp, registers);
  const Reach reach = localReach(warp, *op, shape.bytes);
  if (reach.base == nullptr) return laneByLane(op, warp, registers);
  const Address* const row = at<Address>(registers, detail.slots.back());
  const Address shift = op->immediate - executive::kLocalWindow;
  const auto flawsOf = [&](unsigned lane) {
    const uint64_t offset = row[lane] + shift - reach.start;
    return (offset | flaws(static_cast<uint32_t>(offset), reach.last, shape.bytes)) >> 31;
  };
  if (orOverLanes<uint64_t>(warp.active, flawsOf) != 0) return laneByLane(op, warp, registers);
  Located located;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    located.pointers[lane] = reach.base + LocalMemory::offsetOf(lane, row[lane] + shift);
  located.lanes = warp.active;
  located.shared = 0;
  return transferLocated(op, located, warp);
}

Handler declinedHandler() {
  static const Handler handler = forThisCpu<declinedAccess>();
  return handler;
}

// Any transfer, where each lane has an address of its own.
template <class Form>
const Op* scatteredAccess(const Op* op, Warp& warp, std::byte* registers) {
  const OpDetail& detail = *op->detail;
  const AccessShape& shape = detail.memory.shape;
  Offsets offsets;
  const Reach reach = Form(op, registers, detail.slots.last(Form::kSlots).data())
                          .scattered(warp, shape.bytes, shape.kind != AccessKind::Read, offsets);
  if (reach.base == nullptr) return declinedHandler()(op, warp, registers);
  Located located;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    located.pointers[lane] = reach.base + offsets[lane];
  located.lanes = warp.active;
  located.shared = reach.shared ? warp.active : 0;
  return transferLocated(op, located, warp);
}

// Any transfer, where the address is a scalar.
const Op* uniformAccess(const Op* op, Warp& warp, std::byte* registers) {
  const MemoryOperation& memory = op->detail->memory;
  const uint32_t bytes = memory.shape.bytes;
  uint64_t address = addressOfLane(op, registers, 0);
  AddressSpace space = memory.shape.space;
  if (space == AddressSpace::Generic && executive::inWindow(address, executive::kLocalWindow)) {
    space = AddressSpace::Local;
    address -= executive::kLocalWindow;
  } else if (space == AddressSpace::Generic &&
             executive::inWindow(address, executive::kSharedWindow)) {
    space = AddressSpace::Shared;
    address -= executive::kSharedWindow;
  }
  std::byte* first = nullptr;
  if (space == AddressSpace::Local) {
    if (localBounds(warp, *op).hold(address, bytes)) first = warp.local.at(0, address);
  } else if (space == AddressSpace::Shared) {
    first = sharedBytes(warp, *op, address, bytes);
  } else if (space == AddressSpace::Parameter) {
    const std::vector<std::byte>& parameters = warp.block->launch->request.parameters;
    if (address + bytes <= parameters.size() && memory.shape.kind == AccessKind::Read) {
      first = const_cast<std::byte*>(parameters.data()) + address;
    }
  } else {
    first = globalBytes(warp, *op, address, bytes, memory.shape.kind != AccessKind::Read);
  }
  if (first == nullptr || (address & (bytes - 1)) != 0) return laneByLane(op, warp, registers);
  const std::size_t stride = space == AddressSpace::Local ? LocalMemory::kPiece : 0;
  Located located;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) located.pointers[lane] = first + lane * stride;
  located.lanes = warp.active;
  located.shared = space == AddressSpace::Shared ? warp.active : 0;
  return transferLocated(op, located, warp);
}

// Copies between the active lanes' cells and the elements at `placeOf(lane)`.
template <bool Stores, class Cell, class Place>
[[gnu::always_inline]] inline void copyLanes(LaneMask active, Cell* row, Place placeOf) {
  const auto copy = [&](unsigned lane) {
    auto& element = *placeOf(lane);
    if constexpr (Stores) {
      element = static_cast<std::remove_reference_t<decltype(element)>>(row[lane]);
    } else {
      row[lane] = element;
    }
  };
  if (active == kAllLanes) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) copy(lane);
  } else {
    for (const unsigned lane : EachLane{active}) copy(lane);
  }
}

// One element at a scalar address that is likely to be local: a variable or a call's parameter.
template <class T, bool Stores>
const Op* frameAccess(const Op* op, Warp& warp, std::byte* registers) {
  const MemoryOperation& memory = op->detail->memory;
  const uint64_t offset =
      addressOfLane(op, registers, 0) -
      (memory.shape.space == AddressSpace::Generic ? executive::kLocalWindow : 0);
  if (!localBounds(warp, *op).hold(offset, sizeof(T)) || offset % sizeof(T) != 0) {
    static const Handler elsewhere = forThisCpu<uniformAccess>();
    return elsewhere(op, warp, registers);
  }
  T* const row = at<T>(registers, op->detail->slots[0]);
  T* const first = reinterpret_cast<T*>(warp.local.at(0, offset));
  copyLanes<Stores>(warp.active, row, [=](unsigned lane) {
    return first + lane * (LocalMemory::kPiece / sizeof(T));
  });
  return runNext(op, warp, registers);
}

Handler uniformHandler(const MemoryOperation& memory) {
  const AccessShape& shape = memory.shape;
  if ((shape.space == AddressSpace::Local || shape.space == AddressSpace::Generic) &&
      memory.plainElementBytes == shape.bytes) {
    const bool reads = shape.kind == AccessKind::Read;
    if (shape.bytes == 4) return reads ? frameAccess<uint32_t, false> : frameAccess<uint32_t, true>;
    if (shape.bytes == 8) return reads ? frameAccess<uint64_t, false> : frameAccess<uint64_t, true>;
  }
  return forThisCpu<uniformAccess>();
}

template <class T, unsigned Count, bool Shared>
const Op* scalarLoad(const Op* op, Warp& warp, std::byte* registers) {
  constexpr uint32_t kBytes = sizeof(T) * Count;
  const Slot* slots = Count < 4 ? op->slots.data() : op->detail->slots.data();
  const std::byte* bytes = nullptr;
  if constexpr (Shared) {
    const uint32_t offset = *at<uint32_t>(registers, slots[Count]) + op->immediate;
    if (offset % kBytes == 0) bytes = sharedBytes(warp, *op, offset, kBytes);
  } else {
    const Address address = *at<Address>(registers, slots[Count]) + op->immediate;
    if (address % kBytes == 0) bytes = globalBytes(warp, *op, address, kBytes, false);
  }
  if (bytes == nullptr) return laneByLane(op, warp, registers);
  using Whole [[gnu::vector_size(kBytes)]] = T;
  const Whole whole = *reinterpret_cast<const volatile Whole*>(bytes);
  for (unsigned i = 0; i < Count; ++i) writeScalar<T>(registers + slots[i], whole[i]);
  return runNext(op, warp, registers);
}

// Copies between a row and memory for a whole warp, eight lanes at a time. False if it cannot.
template <class T, bool Stores, class Form>
bool copyOctets(const Form& form, const Warp& warp, Cell<T>* row) {
  const int stride = form.octetStride(sizeof(T));
  if (stride < 0 || (Stores && stride == 0)) return false;
  std::array<T*, kWarpSize / kOctet> places;
  for (unsigned i = 0; i < places.size(); ++i) {
    places[i] =
        ifAligned<T>(form.locate(warp, i * kOctet, sizeof(T) + (kOctet - 1) * stride, Stores));
    if (places[i] == nullptr) return false;
  }
  using Elements [[gnu::vector_size(kOctet * sizeof(T)), gnu::aligned(sizeof(T))]] = T;
  using Cells [[gnu::vector_size(kOctet * sizeof(Cell<T>)), gnu::aligned(32)]] = Cell<T>;
  auto* const cells = reinterpret_cast<Cells*>(row);
  for (unsigned i = 0; i < places.size(); ++i) {
    Elements& elements = *reinterpret_cast<Elements*>(places[i]);
    if constexpr (Stores) {
      elements = __builtin_convertvector(cells[i], Elements);
    } else if (stride == 0) {
      fillOctet<Cell<T>>(row + std::size_t{i} * kOctet, *places[i]);
    } else {
      cells[i] = __builtin_convertvector(elements, Cells);
      if constexpr (!Form::kPrivate) __builtin_prefetch(places[i] + 2 * kOctet);
    }
  }
  return true;
}

template <class T, bool Stores, class Form>
bool copyScattered(const Form& form, const Warp& warp, Cell<T>* row) {
  Offsets offsets;
  const Reach reach = form.scattered(warp, sizeof(T), Stores, offsets);
  if (reach.base == nullptr) return false;
  copyLanes<Stores>(warp.active, row, [&](unsigned lane) {
    return reinterpret_cast<T*>(reach.base + offsets[lane]);
  });
  return true;
}

// The one element that all the active lanes read, as they do from a table in divergent code.
template <class T, class Form>
const T* broadcastSource(const Form& form, const Warp& warp) {
  if (!form.isBroadcast(warp.active)) return nullptr;
  return ifAligned<T>(form.locate(warp, firstLane(warp.active), sizeof(T), false));
}

// Blocks of two dimensions walk along more rows at once than the CPU's prefetcher follows.
template <class T>
void prefetchAfter(const T* row) {
  for (std::size_t line = 0; line < kWarpSize * sizeof(T); line += sizeof(CacheLine)) {
    __builtin_prefetch(reinterpret_cast<const std::byte*>(row + 2 * kWarpSize) + line);
  }
}

template <class T, bool Stores, class Form>
void copySequence(Cell<T>* row, T* memory) {
  if constexpr (!Form::kPrivate) prefetchAfter(memory);
  OCELOT_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if constexpr (Stores) {
      memory[lane] = static_cast<T>(row[lane]);
    } else {
      row[lane] = memory[lane];
    }
  }
}

// A load or store of one element for each lane. The commonest cases have small handlers of their
// own, each of which passes what it cannot do to the next.
template <class T, bool Stores, class Form>
class PlainAccess {
 public:
  static Handler handler() {
    static const Handler first = [] {
      tilesHandler = forThisCpu<tiles>();
      oneLaneHandler = oneLane;
      anyHandler = forThisCpu<any>();
      return forThisCpu<wholeSequence>();
    }();
    return first;
  }

 private:
  static const Op* wholeSequence(const Op* op, Warp& warp, std::byte* registers) {
    if (warp.active != kAllLanes)
      return (std::has_single_bit(warp.active) ? oneLaneHandler : anyHandler)(op, warp, registers);
    std::byte* const memory = Form(op, registers, &op->slots[1]).sequence(warp, sizeof(T), Stores);
    if (memory == nullptr) return tilesHandler(op, warp, registers);
    copySequence<T, Stores, Form>(at<Cell<T>>(registers, op->slots[0]),
                                  reinterpret_cast<T*>(memory));
    return runNext(op, warp, registers);
  }

  static const Op* tiles(const Op* op, Warp& warp, std::byte* registers) {
    if (Stores && warp.shufflesLanes) return anyHandler(op, warp, registers);
    const bool copied = copyOctets<T, Stores>(Form(op, registers, &op->slots[1]), warp,
                                              at<Cell<T>>(registers, op->slots[0]));
    return copied ? runNext(op, warp, registers) : anyHandler(op, warp, registers);
  }

  [[gnu::flatten]] static const Op* oneLane(const Op* op, Warp& warp, std::byte* registers) {
    const unsigned lane = firstLane(warp.active);
    T* const place =
        ifAligned<T>(Form(op, registers, &op->slots[1]).locate(warp, lane, sizeof(T), Stores));
    if (place == nullptr) return anyHandler(op, warp, registers);
    Cell<T>& cell = at<Cell<T>>(registers, op->slots[0])[lane];
    if constexpr (Stores) {
      *place = static_cast<T>(cell);
    } else {
      cell = *place;
    }
    return runNext(op, warp, registers);
  }

  static const Op* any(const Op* op, Warp& warp, std::byte* registers) {
    const Form form(op, registers, &op->slots[1]);
    auto* const row = at<Cell<T>>(registers, op->slots[0]);
    if (const T* const source = Stores ? nullptr : broadcastSource<T>(form, warp)) {
      const bool blends = (warp.idle & op->preserve) != 0;
      std::fill_n(blends ? at<Cell<T>>(registers, kScratchRow) : row, kWarpSize, Cell<T>{*source});
      return blends ? warp.blendResult[sizeof(T) == 8](op, warp, registers)
                    : runNext(op, warp, registers);
    }
    T* const memory = warp.active == kAllLanes
                          ? nullptr
                          : reinterpret_cast<T*>(form.sequence(warp, sizeof(T), Stores));
    if (memory == nullptr) {
      if (Stores && warp.shufflesLanes) return laneByLane(op, warp, registers);
      if (!copyScattered<T, Stores>(form, warp, row)) return declinedHandler()(op, warp, registers);
    } else if constexpr (!Stores) {
      const bool blends = (warp.idle & op->preserve) != 0;
      copySequence<T, false, Form>(blends ? at<Cell<T>>(registers, kScratchRow) : row, memory);
      if (blends) return warp.blendResult[sizeof(T) == 8](op, warp, registers);
    } else if constexpr (Form::kPrivate && sizeof(T) >= 4) {
      // No other host thread writes the elements in between.
      blendRow(memory, row, ~warp.active);
    } else {
      for (const unsigned lane : EachLane{warp.active}) memory[lane] = static_cast<T>(row[lane]);
    }
    return runNext(op, warp, registers);
  }

  static inline Handler tilesHandler, oneLaneHandler, anyHandler;
};

template <class T, class Form>
Handler plainHandler(AccessKind kind) {
  return kind == AccessKind::Read ? PlainAccess<T, false, Form>::handler()
                                  : PlainAccess<T, true, Form>::handler();
}

template <class Form>
Handler handlerForForm(const MemoryOperation& memory) {
  switch (memory.plainElementBytes == memory.shape.bytes ? memory.shape.bytes : 0) {
    case 1: return plainHandler<std::uint8_t, Form>(memory.shape.kind);
    case 2: return plainHandler<std::uint16_t, Form>(memory.shape.kind);
    case 4: return plainHandler<uint32_t, Form>(memory.shape.kind);
    case 8: return plainHandler<uint64_t, Form>(memory.shape.kind);
    default: return forThisCpu<scatteredAccess<Form>>();
  }
}

template <bool Shared>
Handler scalarLoadHandler(const OpDetail& detail) {
  const unsigned count = detail.resultCount;
  if (detail.memory.plainElementBytes == 4) {
    return count == 1   ? scalarLoad<uint32_t, 1, Shared>
           : count == 2 ? scalarLoad<uint32_t, 2, Shared>
                        : scalarLoad<uint32_t, 4, Shared>;
  }
  if (detail.memory.plainElementBytes == 8) {
    return count == 1 ? scalarLoad<uint64_t, 1, Shared> : scalarLoad<uint64_t, 2, Shared>;
  }
  return forThisCpu<uniformAccess>();
}

}  // namespace

Handler memoryHandler(const OpDetail& detail) {
  const MemoryOperation& memory = detail.memory;
  const AddressSpace space = memory.shape.space;
  if (memory.indexed) return handlerForForm<IndexedForm>(memory);
  if (detail.scalarResults && space != AddressSpace::Parameter) {
    return space == AddressSpace::Shared ? scalarLoadHandler<true>(detail)
                                         : scalarLoadHandler<false>(detail);
  }
  if (detail.scalarAddress) return uniformHandler(memory);
  switch (space) {
    case AddressSpace::Shared: return handlerForForm<SharedForm>(memory);
    case AddressSpace::Local: return forThisCpu<scatteredAccess<LocalForm>>();
    case AddressSpace::Parameter: return laneByLane;
    default: return handlerForForm<PointerForm>(memory);
  }
}

}  // namespace ocelot::emulated
