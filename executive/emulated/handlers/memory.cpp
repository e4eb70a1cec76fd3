#include "executive/emulated/handlers/memory.h"

#include <cstring>

#include "executive/emulated/handlers/address_forms.h"
#include "executive/emulated/handlers/lanewise.h"
#include "executive/emulated/machine/lanes.h"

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

const Op* transferLocated(const Op* op, Located& located, std::byte* registers) {
  const OpDetail& detail = *op->detail;
  if (detail.scalarResults) {
    located.pointers[0] = located.pointers[firstLane(located.lanes)];
    located.lanes = 1;
    for (const Slot slot : detail.slots.first(detail.resultCount))
      *at<uint64_t>(registers, slot) = 0;
  }
  detail.memory.transfer(located, registers, detail.slots.data());
  return op + 1;
}

[[gnu::noinline]] const Op* laneByLane(const Op* op, Warp& warp, std::byte* registers) {
  const Lanes lanes(warp, *op, warp.active);
  std::array<uint64_t, kWarpSize> addresses;
  for (const unsigned lane : lanes.each()) addresses[lane] = addressOfLane(op, registers, lane);
  Located located = lanes.locate(op->detail->memory.shape, addresses.data());
  alignas(16) std::array<std::array<std::byte, 16>, kWarpSize> nowhere;
  for (const unsigned lane : lanes.each()) {
    if (located.pointers[lane] == nullptr) located.pointers[lane] = (nowhere[lane] = {}).data();
  }
  return transferLocated(op, located, registers);
}

// Any transfer, where each lane has an address of its own.
template <class Form>
const Op* scatteredAccess(const Op* op, Warp& warp, std::byte* registers) {
  const OpDetail& detail = *op->detail;
  const AccessShape& shape = detail.memory.shape;
  Offsets offsets;
  const Reach reach = Form(op, registers, detail.slots.last(Form::kSlots).data())
                          .scattered(warp, shape.bytes, shape.kind != AccessKind::Read, offsets);
  if (reach.base == nullptr) return laneByLane(op, warp, registers);
  Located located;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    located.pointers[lane] = reach.base + offsets[lane];
  located.lanes = warp.active;
  located.shared = reach.shared ? warp.active : 0;
  detail.memory.transfer(located, registers, detail.slots.data());
  return op + 1;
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
  }
  std::byte* first = nullptr;
  if (space == AddressSpace::Local) {
    const Frame& frame = *warp.frame;
    if (address + bytes <= (memory.withinFrame ? frame.localEnd : frame.localLimit))
      first = warp.local.at(0, address);
  } else if (space == AddressSpace::Shared) {
    if (address >= warp.sharedBegin && address + bytes <= warp.sharedBegin + warp.sharedSize)
      first = warp.shared + address;
  } else if (space == AddressSpace::Parameter) {
    const std::vector<std::byte>& parameters = warp.block->launch->request.parameters;
    if (address + bytes <= parameters.size() && memory.shape.kind == AccessKind::Read) {
      first = const_cast<std::byte*>(parameters.data()) + address;
    }
  } else {
    first = globalBytes(warp, address, bytes, memory.shape.kind != AccessKind::Read);
  }
  if (first == nullptr || (address & (bytes - 1)) != 0) return laneByLane(op, warp, registers);
  const std::size_t stride = space == AddressSpace::Local ? LocalMemory::kPiece : 0;
  Located located;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) located.pointers[lane] = first + lane * stride;
  located.lanes = warp.active;
  located.shared = space == AddressSpace::Shared ? warp.active : 0;
  return transferLocated(op, located, registers);
}

template <class T, unsigned Count, bool Shared>
const Op* scalarLoad(const Op* op, Warp& warp, std::byte* registers) {
  constexpr uint32_t kBytes = sizeof(T) * Count;
  const Slot* slots = Count < 4 ? op->slots.data() : op->detail->slots.data();
  const std::byte* bytes = nullptr;
  if constexpr (Shared) {
    const uint32_t offset =
        *at<uint32_t>(registers, slots[Count]) + op->immediate - warp.sharedBegin;
    if (offset % kBytes == 0 && uint64_t{offset} + kBytes <= warp.sharedSize)
      bytes = warp.shared + warp.sharedBegin + offset;
  } else {
    const Address address = *at<Address>(registers, slots[Count]) + op->immediate;
    if (address % kBytes == 0) bytes = globalBytes(warp, address, kBytes, false);
  }
  if (bytes == nullptr) return laneByLane(op, warp, registers);
  using Whole [[gnu::vector_size(kBytes)]] = T;
  const Whole whole = *reinterpret_cast<const volatile Whole*>(bytes);
  for (unsigned i = 0; i < Count; ++i) writeScalar<T>(registers + slots[i], whole[i]);
  return runNext(op, warp, registers);
}

// In a tile, each eight lanes commonly read one word, or eight that follow each other.
bool loadOctets(uint32_t* row, const std::byte* base, const Offsets& offsets) {
  using Octet [[gnu::vector_size(32), gnu::aligned(4)]] = uint32_t;
  using Quad [[gnu::vector_size(32)]] = uint64_t;
  const auto isZero = [](const Octet& bits) {
    const auto quad = reinterpret_cast<Quad>(bits);
    const Quad folded = quad | __builtin_shufflevector(quad, quad, 2, 3, 0, 1);
    return (folded[0] | folded[1]) == 0;
  };
  Octet notEqual{}, notRising{};
  for (unsigned first = 0; first < kWarpSize; first += 8) {
    const Octet steps = *reinterpret_cast<const Octet*>(&offsets[first]) - offsets[first];
    notEqual |= steps;
    notRising |= steps ^ Octet { 0, 4, 8, 12, 16, 20, 24, 28 };
  }
  const bool equal = isZero(notEqual);
  if (!equal && !isZero(notRising)) return false;
  for (unsigned first = 0; first < kWarpSize; first += 8) {
    const std::byte* from = base + offsets[first];
    *reinterpret_cast<Octet*>(row + first) =
        equal ? Octet{} + *reinterpret_cast<const uint32_t*>(from)
              : *reinterpret_cast<const Octet*>(from);
  }
  return true;
}

template <class T, class Form>
const Op* plainLoad(const Op* op, Warp& warp, std::byte* registers) {
  const Form form(op, registers, &op->slots[1]);
  auto* row = at<Cell<T>>(registers, op->slots[0]);
  if (const std::byte* first = form.sequence(warp, sizeof(T), false)) {
    const bool blends = (warp.idle & op->preserve) != 0;
    if (blends) row = at<Cell<T>>(registers, kScratchRow);
    OCELOT_INDEPENDENT_LANES
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      row[lane] = reinterpret_cast<const T*>(first)[lane];
    return blends ? warp.blendResult[sizeof(T) == 8](op, warp, registers)
                  : runNext(op, warp, registers);
  }
  {
    Offsets offsets;
    const Reach reach = form.scattered(warp, sizeof(T), false, offsets);
    if (reach.base == nullptr) return laneByLane(op, warp, registers);
    const auto load = [&](unsigned lane) {
      row[lane] = *reinterpret_cast<const T*>(reach.base + offsets[lane]);
    };
    if (warp.active != kAllLanes) {
      for (const unsigned lane : EachLane{warp.active}) load(lane);
    } else if (sizeof(T) != 4 ||
               !loadOctets(reinterpret_cast<uint32_t*>(row), reach.base, offsets)) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) load(lane);
    }
  }
  return runNext(op, warp, registers);
}

template <class T, class Form>
const Op* plainStore(const Op* op, Warp& warp, std::byte* registers) {
  const Form form(op, registers, &op->slots[1]);
  const auto* row = at<Cell<T>>(registers, op->slots[0]);
  if (T* const memory = reinterpret_cast<T*>(form.sequence(warp, sizeof(T), true))) {
    if (warp.active == kAllLanes) {
      OCELOT_INDEPENDENT_LANES
      for (unsigned lane = 0; lane < kWarpSize; ++lane) memory[lane] = static_cast<T>(row[lane]);
    } else if constexpr (Form::kPrivate && sizeof(T) >= 4) {
      // No other host thread writes the elements in between.
      blendRow(memory, row, ~warp.active);
    } else {
      for (const unsigned lane : EachLane{warp.active}) memory[lane] = static_cast<T>(row[lane]);
    }
  } else {
    Offsets offsets;
    const Reach reach = form.scattered(warp, sizeof(T), true, offsets);
    if (reach.base == nullptr) return laneByLane(op, warp, registers);
    for (const unsigned lane : EachLane{warp.active}) {
      *reinterpret_cast<T*>(reach.base + offsets[lane]) = static_cast<T>(row[lane]);
    }
  }
  return runNext(op, warp, registers);
}

template <class T, class Form>
Handler plainHandler(AccessKind kind) {
  return kind == AccessKind::Read ? forThisCpu<plainLoad<T, Form>>()
                                  : forThisCpu<plainStore<T, Form>>();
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

Handler memoryHandler(const OpDetail& detail, bool watched) {
  const MemoryOperation& memory = detail.memory;
  const AddressSpace space = memory.shape.space;
  if (watched && !memory.withinFrame) return laneByLane;
  if (memory.indexed) return handlerForForm<IndexedForm>(memory);
  if (detail.scalarResults && space != AddressSpace::Parameter) {
    return space == AddressSpace::Shared ? scalarLoadHandler<true>(detail)
                                         : scalarLoadHandler<false>(detail);
  }
  if (detail.scalarAddress) return forThisCpu<uniformAccess>();
  switch (space) {
    case AddressSpace::Shared: return handlerForForm<SharedForm>(memory);
    case AddressSpace::Local: return forThisCpu<scatteredAccess<LocalForm>>();
    case AddressSpace::Parameter: return laneByLane;
    default: return handlerForForm<PointerForm>(memory);
  }
}

}  // namespace ocelot::emulated
