#include "executive/emulated/handlers/transfers.h"

#include <cstring>

namespace ocelot::emulated {
namespace {

using Sixteen [[gnu::vector_size(16)]] = std::uint64_t;

// A lane's elements travel in one host access, as on a GPU: look-back scans rely on it.
template <unsigned Bytes>
struct Word {
  using Type = std::conditional_t<
      Bytes == 8, std::uint64_t,
      std::conditional_t<Bytes == 4, std::uint32_t,
                         std::conditional_t<Bytes == 2, std::uint16_t, std::uint8_t>>>;
};
template <>
struct Word<16> {
  using Type = Sixteen;
};

template <class T, unsigned Count, bool Stores>
void transfer(const Located& located, std::byte* registers, const Slot* slots) {
  using Whole = typename Word<sizeof(T) * Count>::Type;
  std::array<Cell<T>*, Count> rows;
  for (unsigned i = 0; i < Count; ++i) rows[i] = at<Cell<T>>(registers, slots[i]);
  for (const unsigned lane : EachLane{located.lanes}) {
    auto* const memory = reinterpret_cast<volatile Whole*>(located.pointers[lane]);
    std::array<T, Count> elements;
    Whole whole;
    if constexpr (Stores) {
      for (unsigned i = 0; i < Count; ++i) elements[i] = static_cast<T>(rows[i][lane]);
      std::memcpy(&whole, &elements, sizeof whole);
      *memory = whole;
    } else {
      whole = *memory;
      std::memcpy(&elements, &whole, sizeof whole);
      for (unsigned i = 0; i < Count; ++i) rows[i][lane] = static_cast<Cell<T>>(elements[i]);
    }
  }
}

template <class T, bool Stores>
Transfer transferOf(std::size_t count) {
  if (count == 1) return transfer<T, 1, Stores>;
  if (count == 2) return transfer<T, 2, Stores>;
  if constexpr (sizeof(T) <= 4) {
    if (count == 4) return transfer<T, 4, Stores>;
  }
  if constexpr (sizeof(T) <= 2) {
    if (count == 8) return transfer<T, 8, Stores>;
  }
  return nullptr;
}

template <bool Stores>
Step& append(Lowerer& in, const AddressOperand& address, Element element, Values values) {
  const std::size_t count = values.size();
  const bool extendsSign = !Stores && element.isSigned && element.bytes < 4;
  Transfer chosen = nullptr;
  if (extendsSign) {
    chosen = element.bytes == 1 ? transferOf<std::int8_t, false>(count)
                                : transferOf<std::int16_t, false>(count);
  } else {
    switch (element.bytes) {
      case 1: chosen = transferOf<std::uint8_t, Stores>(count); break;
      case 2: chosen = transferOf<std::uint16_t, Stores>(count); break;
      case 4: chosen = transferOf<std::uint32_t, Stores>(count); break;
      default: chosen = transferOf<std::uint64_t, Stores>(count); break;
    }
  }
  if (chosen == nullptr) in.refuse("an sm_90a device accesses at most 16 bytes at a time");
  const auto bytes = static_cast<std::uint32_t>(element.bytes * count);
  Step& step = Stores ? in.access(address, AccessKind::Write, bytes, {}, std::move(values), chosen)
                      : in.access(address, AccessKind::Read, bytes, std::move(values), {}, chosen);
  if (extendsSign) step.meaning = Meaning::SignedLoad;
  if (!extendsSign) step.memory.plainElementBytes = static_cast<std::uint8_t>(element.bytes);
  // Threads see different things at one local address.
  step.perThread =
      Stores || address.space == AddressSpace::Local || address.space == AddressSpace::Generic;
  return step;
}

}  // namespace

Step& appendLoad(Lowerer& in, const AddressOperand& address, Element element, Values results) {
  return append<false>(in, address, element, std::move(results));
}

Step& appendStore(Lowerer& in, const AddressOperand& address, Element element, Values values) {
  return append<true>(in, address, element, std::move(values));
}

}  // namespace ocelot::emulated
