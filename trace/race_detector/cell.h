// A remembered access to a word of four bytes is one cell of 64 bits:
//
//   | asynchronous | cluster, rank | time | warp, lane | sharing | echo | bytes | site |
//          1        \------------ 42 ---------------/       2        1      4      14
//
// A launch gives blocks and threads the bits that they need, and time the rest. A time that is too
// large is stamped as the largest, which can hide a race but not make one up.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "ocelot/trace/launch_info.h"
#include "trace/race_detector/clock.h"

namespace ocelot::trace::race {

using Cell = std::uint64_t;  // 0 if there was no access.

inline constexpr unsigned kWordBytes = 4;
inline constexpr unsigned kSiteBits = 14, kBytesShift = kSiteBits, kSharingShift = 19;
inline constexpr unsigned kLaneShift = 21, kWarpShift = kLaneShift + 5;
inline constexpr Cell kAllBytes = Cell{15} << kBytesShift;
// A store of what was there already, which no read can notice.
inline constexpr Cell kEcho = Cell{1} << 18;
inline constexpr Cell kSharingMask = Cell{3} << kSharingShift;
inline constexpr Cell kLaneMask = Cell{kWarpSize - 1} << kLaneShift;
inline constexpr Cell kAsynchronous = Cell{1} << 63;

// Which lanes, from the cell's on, made the access.
enum class Sharing : std::uint8_t {
  OneLane,
  LaneForEachByte,
  LaneForEachHalf,
  SameValue,  // Several lanes of the warp stored one value.
};

constexpr Cell cellOf(Sharing sharing) { return static_cast<Cell>(sharing) << kSharingShift; }
constexpr Sharing sharingOf(Cell cell) { return static_cast<Sharing>(cell >> kSharingShift & 3); }
constexpr unsigned siteOf(Cell cell) { return cell & ((1U << kSiteBits) - 1); }
constexpr unsigned bytesOf(Cell cell) { return cell >> kBytesShift & 15; }
constexpr unsigned laneOf(Cell cell) { return cell >> kLaneShift & (kWarpSize - 1); }

// The lanes that accessed these of the cell's bytes.
constexpr LaneMask lanesOf(Cell cell, unsigned bytes) {
  switch (sharingOf(cell)) {
    case Sharing::LaneForEachByte: return bytes << laneOf(cell);
    case Sharing::LaneForEachHalf:
      return (((bytes & 3) != 0 ? 1U : 0U) | (bytes > 3 ? 2U : 0U)) << laneOf(cell);
    default: return 1U << laneOf(cell);
  }
}

struct Layout {
  Layout() = default;
  explicit Layout(const LaunchInfo& launch) {
    constexpr unsigned kFewestTimeBits = 4;
    const auto bitsFor = [](std::uint64_t count) -> unsigned { return std::bit_width(count - 1); };
    timeShift = std::max(kWarpShift, kLaneShift + bitsFor(launch.block.volume()));
    rankBits = bitsFor(launch.cluster.volume());
    clusterBits = std::min(bitsFor(launch.grid.volume() / launch.cluster.volume()),
                           63 - timeShift - kFewestTimeBits - rankBits);
    blockShift = 63 - clusterBits - rankBits;
    latest = std::min((Cell{1} << (blockShift - timeShift)) - 1, Cell{~Time{0}});
    blockMask = kAsynchronous - (Cell{1} << blockShift);
    clusterMask = kAsynchronous - (Cell{1} << (blockShift + rankBits));
    threadMask = (Cell{1} << timeShift) - (Cell{1} << kLaneShift);
  }

  Cell ofBlock(std::uint64_t cluster, unsigned rank) const {
    return (cluster << rankBits | rank) << blockShift & blockMask;
  }
  Cell ofTime(Time time) const { return std::min<Cell>(time, latest) << timeShift; }
  // A block's cells from before `time` are less than this above ofBlock().
  Cell spanUntil(Time time) const { return std::min<Cell>(time, latest + 1) << timeShift; }

  std::uint64_t cluster(Cell cell) const { return (cell & blockMask) >> (blockShift + rankBits); }
  unsigned rank(Cell cell) const { return (cell & blockMask & ~clusterMask) >> blockShift; }
  Time time(Cell cell) const { return cell >> timeShift & latest; }
  unsigned warp(Cell cell) const { return (cell & threadMask) >> kWarpShift; }
  // What stands for an mbarrier in place of a thread. Distant ones may share a number.
  Cell ofMbarrier(std::uint32_t offset) const {
    return Cell{offset / 8} << kLaneShift & threadMask;
  }

  unsigned timeShift = 0, blockShift = 0, rankBits = 0, clusterBits = 0;
  Cell latest = 0, blockMask = 0, clusterMask = 0, threadMask = 0;
};

}  // namespace ocelot::trace::race
