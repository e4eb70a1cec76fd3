// The ways in which a warp's addresses are given. Each form checks all lanes at once, and declines
// whatever is unusual: the lane-by-lane path then deals with it, and reports any fault.
#pragma once

#include <algorithm>

#include "executive/emulated/handlers/simd.h"
#include "executive/emulated/machine/block.h"

namespace ocelot::emulated {

struct alignas(64) Offsets : std::array<std::uint32_t, kWarpSize> {};

// Bytes that may be accessed at offsets from 0 to `last`, which is below 2^31.
struct Reach {
  std::byte* base = nullptr;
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

// What lane 0 would hold if the row rises by `step` from lane to lane.
template <class T>
inline std::optional<T> startOfSequence(const T* row, LaneMask active, T step) {
  const unsigned first = firstLane(active);
  const T start = row[first] - first * step;
  const T gaps =
      orOverLanes<T>(active, [&](unsigned lane) { return (row[lane] - lane * step) ^ start; });
  return gaps == 0 ? std::optional(start) : std::nullopt;
}

inline std::byte* globalBytes(const Warp& warp, Address address, std::uint64_t bytes, bool writes) {
  return warp.pages->at(address).locate(address, bytes, writes);
}

// A gigabyte at most of the allocation around `address`. `start` is the address of its base.
inline Reach reachAround(const Warp& warp, Address address, std::uint32_t bytes, bool writes,
                         Address& start) {
  constexpr std::uint64_t kHalf = std::uint64_t{1} << 29;
  const executive::PageTable::Entry& entry = warp.pages->at(address);
  if (entry.locate(address, bytes, writes) == nullptr) return {};
  const std::uint64_t offset = address - entry.begin;
  const std::uint64_t skipped = offset > kHalf ? (offset - kHalf) & ~std::uint64_t{255} : 0;
  start = entry.begin + skipped;
  return {entry.bytes + skipped,
          static_cast<std::uint32_t>(std::min(entry.size - skipped - bytes, 2 * kHalf))};
}

inline Reach sharedReach(const Warp& warp, std::uint32_t bytes) {
  if (warp.sharedSize < bytes) return {};
  return {warp.shared + warp.sharedBegin, warp.sharedSize - bytes, true};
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
//   scattered(): a reach with the lanes' offsets in it, or one with a null base.

// A row of 32-bit offsets in the block's shared memory.
class SharedForm {
 public:
  static constexpr unsigned kSlots = 1;
  static constexpr bool kPrivate = true;

  SharedForm(const Op* op, std::byte* registers, const Slot* slots)
      : row_(at<std::uint32_t>(registers, slots[0])), offset_(op->immediate) {}

  std::byte* sequence(const Warp& warp, std::uint32_t bytes, bool) const {
    const auto start = startOfSequence(row_, warp.active, bytes);
    if (!start) return nullptr;
    const unsigned first = firstLane(warp.active), end = std::bit_width(warp.active);
    const std::uint32_t offset = *start + offset_ + first * bytes - warp.sharedBegin;
    if (offset % bytes != 0 || std::uint64_t{offset} + (end - first) * bytes > warp.sharedSize)
      return nullptr;
    return warp.shared + warp.sharedBegin + offset - first * bytes;
  }

  Reach scattered(const Warp& warp, std::uint32_t bytes, bool, Offsets& offsets) const {
    const Reach reach = sharedReach(warp, bytes);
    const std::uint32_t shift = offset_ - warp.sharedBegin;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) offsets[lane] = row_[lane] + shift;
    return unless(
        orOverLanes<std::uint32_t>(
            warp.active, [&](unsigned lane) { return flaws(offsets[lane], reach.last, bytes); }),
        reach);
  }

 private:
  const std::uint32_t* row_;
  std::uint32_t offset_;
};

// A scalar base and a row of 32-bit indices, in global memory. Negative indices are declined.
class IndexedForm {
 public:
  static constexpr unsigned kSlots = 2;
  static constexpr bool kPrivate = false;

  IndexedForm(const Op* op, std::byte* registers, const Slot* slots)
      : row_(at<std::uint32_t>(registers, slots[0])),
        base_(*at<Address>(registers, slots[1]) + op->immediate),
        shift_(op->detail->memory.indexShift) {}

  std::byte* sequence(const Warp& warp, std::uint32_t bytes, bool writes) const {
    if (1U << shift_ != bytes) return nullptr;
    const auto start = startOfSequence(row_, warp.active, 1U);
    if (!start || *start >= (1U << 31) - kWarpSize || base_ % bytes != 0) return nullptr;
    return globalBytes(warp, base_ + std::uint64_t{*start} * bytes, kWarpSize * bytes, writes);
  }

  Reach scattered(const Warp& warp, std::uint32_t bytes, bool writes, Offsets& offsets) const {
    const std::uint32_t firstIndex = row_[firstLane(warp.active)];
    const Address firstAddress = base_ + (std::uint64_t{firstIndex} << shift_);
    Address start = 0;
    const Reach reach = reachAround(warp, firstAddress, bytes, writes, start);
    const auto firstOffset = static_cast<std::uint32_t>(firstAddress - start);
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
    const auto start = startOfSequence<Address>(row_, warp.active, bytes);
    if (!start || (*start + op_->immediate) % bytes != 0) return nullptr;
    return globalBytes(warp, *start + op_->immediate, kWarpSize * bytes, writes);
  }

  Reach scattered(const Warp& warp, std::uint32_t bytes, bool writes, Offsets& offsets) const {
    const Address first = row_[firstLane(warp.active)] + op_->immediate;
    Address start = executive::kSharedWindow + warp.sharedBegin;
    const bool shared = executive::inWindow(first, executive::kSharedWindow) &&
                        op_->detail->memory.shape.space == AddressSpace::Generic;
    const Reach reach =
        shared ? sharedReach(warp, bytes) : reachAround(warp, first, bytes, writes, start);
    start -= op_->immediate;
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
      : row_(at<std::uint32_t>(registers, slots[0])), offset_(op->immediate) {}

  Reach scattered(Warp& warp, std::uint32_t bytes, bool, Offsets& offsets) const {
    if (warp.frame->localLimit < bytes) return {};
    const Reach reach{warp.local.at(0, 0), warp.frame->localLimit - bytes};
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      offsets[lane] = LocalMemory::offsetOf(lane, row_[lane] + offset_);
    return unless(
        orOverLanes<std::uint32_t>(
            warp.active,
            [&](unsigned lane) { return flaws(row_[lane] + offset_, reach.last, bytes); }),
        reach);
  }

 private:
  const std::uint32_t* row_;
  std::uint32_t offset_;
};

}  // namespace ocelot::emulated
