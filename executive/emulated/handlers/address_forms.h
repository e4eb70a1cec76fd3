// The ways in which a warp's addresses are given. Each form checks all lanes at once, and declines
// whatever is unusual: the lane-by-lane path then deals with it, and reports any fault.
#pragma once

#include <emmintrin.h>

#include <algorithm>

#include "executive/emulated/handlers/simd.h"
#include "executive/emulated/machine/block.h"

namespace ocelot::emulated {

struct alignas(64) Offsets : std::array<std::uint32_t, kWarpSize> {};

// Bytes that may be accessed at offsets from 0 to `last`, which is below 2^31.
struct Reach {
  std::byte* base = nullptr;
  Address start = 0;  // The address of offset 0, which is aligned.
  std::uint32_t last = 0;
  bool shared = false;
};

// The bitwise or of `bits(lane)` over the active lanes.
template <class T, class Bits>
inline T orOverLanes(LaneMask active, Bits bits) {
  T all = 0;
  if (active == kAllLanes) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) all |= bits(lane);
  } else {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      all |= bits(lane) & -static_cast<T>((active & kLaneBits<T>[lane]) != 0);
    }
  }
  return all;
}

template <class T>
struct Vectors {
  using Type [[gnu::vector_size(32), gnu::aligned(sizeof(T))]] = T;
  static constexpr unsigned kLength = sizeof(Type) / sizeof(T);

  static const Type& at(const T* cells) { return *reinterpret_cast<const Type*>(cells); }

  static const Type& ramp() {
    static constexpr std::array<T, 8> kPlaces{0, 1, 2, 3, 4, 5, 6, 7};
    return at(kPlaces.data());
  }

  static bool isZero(const Type& vector) {
    using Quad [[gnu::vector_size(32)]] = long long;
    const auto quad = reinterpret_cast<Quad>(vector);
    const __m128i folded =
        __builtin_shufflevector(quad, quad, 0, 1) | __builtin_shufflevector(quad, quad, 2, 3);
    return _mm_movemask_epi8(_mm_cmpeq_epi32(folded, __m128i{})) == 0xffff;
  }
};

// Whether the row rises by `step` from lane to lane. `start` gets what lane 0 would then hold.
template <class T>
inline bool isSequence(const T* row, LaneMask active, T step, T& start) {
  const unsigned first = firstLane(active);
  const unsigned last = std::bit_width(active) - 1;
  start = row[first] - first * step;
  if (row[last] - last * step != start) return false;
  if (active == kAllLanes) {
    using V = Vectors<T>;
    typename V::Type gaps{};
    for (unsigned lane = 0; lane < kWarpSize; lane += V::kLength)
      gaps |= (V::at(row + lane) - (V::ramp() + lane) * step) ^ start;
    return V::isZero(gaps);
  }
  return orOverLanes<T>(active, [&](unsigned lane) { return (row[lane] - lane * step) ^ start; }) ==
         0;
}

template <class T>
inline bool isConstant(const T* row, LaneMask active) {
  T value = 0;
  return isSequence<T>(row, active, 0, value);
}

inline constexpr unsigned kOctet = 8;

// 0 or `rise`, if the row rises by that from lane to lane within each eight lanes; otherwise -1.
template <class T>
inline int octetStepOf(const T* row, T rise) {
  const T step = row[1] == row[0] ? 0 : rise;
  if (row[kOctet - 1] - row[0] != (kOctet - 1) * step) return -1;
  using V = Vectors<T>;
  const typename V::Type rises = step == 0 ? typename V::Type{} : V::ramp() * rise;
  typename V::Type gaps{};
  for (unsigned lane = 0; lane < kWarpSize; lane += V::kLength) {
    const T first = row[lane / kOctet * kOctet] + lane % kOctet * step;
    gaps |= (V::at(row + lane) - rises) ^ first;
  }
  return V::isZero(gaps) ? static_cast<int>(step) : -1;
}

template <class T>
inline void fillOctet(T* cells, T value) {
  // Left as a loop, this becomes one store, which the next op's load can be forwarded from.
#pragma GCC unroll 1
  for (unsigned lane = 0; lane < kOctet; ++lane) cells[lane] = value;
}

// Storage is aligned as its addresses are, to more than any element needs.
template <class T>
T* ifAligned(std::byte* bytes) {
  return reinterpret_cast<std::uintptr_t>(bytes) % sizeof(T) == 0 ? reinterpret_cast<T*>(bytes)
                                                                  : nullptr;
}

inline const Bounds& globalBounds(const Warp& warp, const Op& op) {
  return warp.bounds[op.detail->memory.objects.global];
}

inline const Bounds& sharedBounds(const Warp& warp, const Op& op) {
  return warp.bounds[op.detail->memory.objects.shared];
}

inline Bounds localBounds(const Warp& warp, const Op& op) {
  const MemoryOperation& memory = op.detail->memory;
  const Frame& frame = *warp.frame;
  if (memory.objects.local == kAnyLocal)
    return {0, memory.withinFrame ? frame.localEnd : frame.localLimit};
  const Bounds& inFrame = warp.bounds[memory.objects.local];
  return {frame.localBase + inFrame.begin, inFrame.size};
}

inline std::byte* globalBytes(const Warp& warp, const Op& op, Address address, std::uint64_t bytes,
                              bool writes) {
  if (!globalBounds(warp, op).hold(address, bytes)) return nullptr;
  return warp.pages->at(address).locate(address, bytes, writes);
}

inline std::byte* sharedBytes(const Warp& warp, const Op& op, std::uint32_t offset,
                              std::uint32_t bytes) {
  const Bounds& bounds = sharedBounds(warp, op);
  return std::uint64_t{offset - static_cast<std::uint32_t>(bounds.begin)} + bytes <= bounds.size
             ? warp.shared + offset
             : nullptr;
}

// The aligned elements between two addresses. `origin` is where the byte at `begin` is kept.
inline Reach reachBetween(std::byte* origin, Address begin, Address end, std::uint32_t bytes) {
  const Address start = (begin + bytes - 1) & -Address{bytes};
  if (start + bytes > end) return {};
  return {origin + (start - begin), start, static_cast<std::uint32_t>(end - start - bytes)};
}

// A gigabyte at most of the object around `address`.
inline Reach reachAround(const Warp& warp, const Op& op, Address address, std::uint32_t bytes,
                         bool writes) {
  constexpr std::uint64_t kHalf = std::uint64_t{1} << 29;
  const executive::PageTable::Entry& entry = warp.pages->at(address);
  const Bounds& bounds = globalBounds(warp, op);
  if (entry.locate(address, bytes, writes) == nullptr || !bounds.hold(address, bytes)) return {};
  const Address begin = std::max({entry.begin, bounds.begin, address - kHalf});
  const Address end =
      std::min({entry.begin + entry.size, bounds.begin + bounds.size, address + kHalf});
  return reachBetween(entry.bytes + (begin - entry.begin), begin, end, bytes);
}

inline Reach sharedReach(const Warp& warp, const Op& op, std::uint32_t bytes) {
  const Bounds& bounds = sharedBounds(warp, op);
  Reach reach =
      reachBetween(warp.shared + bounds.begin, bounds.begin, bounds.begin + bounds.size, bytes);
  reach.shared = true;
  return reach;
}

// Its base is that of all local memory, since the lanes' bytes are interleaved.
inline Reach localReach(Warp& warp, const Op& op, std::uint32_t bytes) {
  const Bounds bounds = localBounds(warp, op);
  Reach reach = reachBetween(warp.local.at(0, 0), bounds.begin, bounds.begin + bounds.size, bytes);
  if (reach.base != nullptr) reach.base = warp.local.at(0, 0);
  return reach;
}

// Sets the sign bit for an offset that is out of reach or misaligned.
inline std::uint32_t flaws(std::uint32_t offset, std::uint32_t last, std::uint32_t bytes) {
  return offset | (last - offset) | -(offset & (bytes - 1));
}

inline Reach unless(std::uint32_t flawBits, Reach reach) {
  return flawBits >> 31 != 0 ? Reach{} : reach;
}

// A form has:
//   sequence(): where lane 0's element is, if the lanes' elements follow each other and a whole
//               row there may be read; or null.
//   octetStride(): how many bytes apart the elements of each eight lanes are, if that is 0 or
//               `bytes` throughout the warp, as it is in a tile; or a negative number.
//   isBroadcast(): whether the active lanes all have one address.
//   locate():   where some bytes at one lane's address are, or null.
//   scattered(): a reach with the lanes' offsets in it, or one with a null base.

// A row of 32-bit offsets in the block's shared memory.
class SharedForm {
 public:
  static constexpr unsigned kSlots = 1;
  static constexpr bool kPrivate = true;

  SharedForm(const Op* op, std::byte* registers, const Slot* slots)
      : op_(op), row_(at<std::uint32_t>(registers, slots[0])), offset_(op->immediate) {}

  std::byte* sequence(const Warp& warp, std::uint32_t bytes, bool) const {
    std::uint32_t start = 0;
    if (!isSequence(row_, warp.active, bytes, start)) return nullptr;
    const unsigned first = firstLane(warp.active), end = std::bit_width(warp.active);
    std::byte* const found =
        sharedBytes(warp, *op_, start + offset_ + first * bytes, (end - first) * bytes);
    return found != nullptr && (start + offset_) % bytes == 0 ? found - std::size_t{first} * bytes
                                                              : nullptr;
  }

  int octetStride(std::uint32_t bytes) const { return octetStepOf(row_, bytes); }

  bool isBroadcast(LaneMask active) const { return isConstant(row_, active); }

  std::byte* locate(const Warp& warp, unsigned lane, std::uint32_t bytes, bool) const {
    return sharedBytes(warp, *op_, row_[lane] + offset_, bytes);
  }

  Reach scattered(const Warp& warp, std::uint32_t bytes, bool, Offsets& offsets) const {
    const Reach reach = sharedReach(warp, *op_, bytes);
    const std::uint32_t shift = offset_ - reach.start;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) offsets[lane] = row_[lane] + shift;
    return unless(
        orOverLanes<std::uint32_t>(
            warp.active, [&](unsigned lane) { return flaws(offsets[lane], reach.last, bytes); }),
        reach);
  }

 private:
  const Op* op_;
  const std::uint32_t* row_;
  std::uint32_t offset_;
};

// A scalar base and a row of 32-bit indices, in global memory. Negative indices are declined.
class IndexedForm {
 public:
  static constexpr unsigned kSlots = 2;
  static constexpr bool kPrivate = false;

  IndexedForm(const Op* op, std::byte* registers, const Slot* slots)
      : op_(op),
        row_(at<std::uint32_t>(registers, slots[0])),
        base_(*at<Address>(registers, slots[1]) + op->immediate),
        shift_(op->detail->memory.indexShift) {}

  std::byte* sequence(const Warp& warp, std::uint32_t bytes, bool writes) const {
    if (1U << shift_ != bytes) return nullptr;
    std::uint32_t start = 0;
    if (!isSequence(row_, warp.active, 1U, start) || start >= (1U << 31) - kWarpSize ||
        base_ % bytes != 0)
      return nullptr;
    return globalBytes(warp, *op_, base_ + std::uint64_t{start} * bytes, kWarpSize * bytes, writes);
  }

  int octetStride(std::uint32_t bytes) const {
    const int step = octetStepOf(row_, 1U);
    return step <= 0 ? step : 1U << shift_ == bytes ? static_cast<int>(bytes) : -1;
  }

  bool isBroadcast(LaneMask active) const { return isConstant(row_, active); }

  std::byte* locate(const Warp& warp, unsigned lane, std::uint32_t bytes, bool writes) const {
    if (row_[lane] >= (1U << 31) - kOctet) return nullptr;
    return globalBytes(warp, *op_, base_ + (std::uint64_t{row_[lane]} << shift_), bytes, writes);
  }

  Reach scattered(const Warp& warp, std::uint32_t bytes, bool writes, Offsets& offsets) const {
    const std::uint32_t firstIndex = row_[firstLane(warp.active)];
    const Address firstAddress = base_ + (std::uint64_t{firstIndex} << shift_);
    const Reach reach = reachAround(warp, *op_, firstAddress, bytes, writes);
    const auto firstOffset = static_cast<std::uint32_t>(firstAddress - reach.start);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      offsets[lane] = ((row_[lane] - firstIndex) << shift_) + firstOffset;
    }
    // Farther from the first index than this, the shift could overflow.
    const std::uint32_t near = (1U << 30) >> shift_;
    return unless(
        orOverLanes<std::uint32_t>(warp.active,
                                   [&](unsigned lane) {
                                     const std::uint32_t distance = row_[lane] - firstIndex;
                                     return flaws(offsets[lane], reach.last, bytes) | row_[lane] |
                                            (near + distance) | (near - distance);
                                   }),
        reach);
  }

 private:
  const Op* op_;
  const std::uint32_t* row_;
  Address base_;
  unsigned shift_;
};

// A row of 64-bit global or generic addresses.
class PointerForm {
 public:
  static constexpr unsigned kSlots = 1;
  static constexpr bool kPrivate = false;

  PointerForm(const Op* op, std::byte* registers, const Slot* slots)
      : op_(op), row_(at<Address>(registers, slots[0])) {}

  std::byte* sequence(const Warp& warp, std::uint32_t bytes, bool writes) const {
    Address start = 0;
    if (!isSequence<Address>(row_, warp.active, bytes, start) ||
        (start + op_->immediate) % bytes != 0)
      return nullptr;
    return globalBytes(warp, *op_, start + op_->immediate, kWarpSize * bytes, writes);
  }

  int octetStride(std::uint32_t bytes) const { return octetStepOf<Address>(row_, bytes); }

  bool isBroadcast(LaneMask active) const { return isConstant(row_, active); }

  std::byte* locate(const Warp& warp, unsigned lane, std::uint32_t bytes, bool writes) const {
    return globalBytes(warp, *op_, row_[lane] + op_->immediate, bytes, writes);
  }

  Reach scattered(const Warp& warp, std::uint32_t bytes, bool writes, Offsets& offsets) const {
    const Address first = row_[firstLane(warp.active)] + op_->immediate;
    const bool shared = executive::inWindow(first, executive::kSharedWindow) &&
                        op_->detail->memory.shape.space == AddressSpace::Generic;
    const Reach reach =
        shared ? sharedReach(warp, *op_, bytes) : reachAround(warp, *op_, first, bytes, writes);
    const Address start = reach.start + (shared ? executive::kSharedWindow : 0) - op_->immediate;
    if (orOverLanes<Address>(warp.active, [&](unsigned lane) { return row_[lane] - start; }) >>
            31 !=
        0)
      return {};
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      offsets[lane] = static_cast<std::uint32_t>(row_[lane] - start);
    return unless(
        orOverLanes<std::uint32_t>(
            warp.active, [&](unsigned lane) { return flaws(offsets[lane], reach.last, bytes); }),
        reach);
  }

 private:
  const Op* op_;
  const Address* row_;
};

// A row of 32-bit offsets in the threads' local memories.
class LocalForm {
 public:
  static constexpr unsigned kSlots = 1;

  LocalForm(const Op* op, std::byte* registers, const Slot* slots)
      : op_(op), row_(at<std::uint32_t>(registers, slots[0])), offset_(op->immediate) {}

  Reach scattered(Warp& warp, std::uint32_t bytes, bool, Offsets& offsets) const {
    const Reach reach = localReach(warp, *op_, bytes);
    const std::uint32_t shift = offset_ - reach.start;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      offsets[lane] = LocalMemory::offsetOf(lane, row_[lane] + offset_);
    return unless(orOverLanes<std::uint32_t>(
                      warp.active,
                      [&](unsigned lane) { return flaws(row_[lane] + shift, reach.last, bytes); }),
                  reach);
  }

 private:
  const Op* op_;
  const std::uint32_t* row_;
  std::uint32_t offset_;
};

}  // namespace ocelot::emulated
