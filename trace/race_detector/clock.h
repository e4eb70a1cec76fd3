// What a thread knows to have happened before. Clocks are immutable and share their parts, so that
// passing on the knowledge of a million blocks copies a pointer.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ocelot/trace/basics.h"

namespace ocelot::trace::race {

// Each cluster counts its own. An access is stamped with the time, and a release advances it.
using Time = std::uint32_t;

// Which of a thread's accesses are meant. Asynchronous ones end later than they are stamped.
enum class Channel : std::uint8_t {
  WholeBlock,  // The immediate accesses of all the block's threads.
  Immediate,
  Reads,
  Copies,
  BulkReads,
  BulkWrites,
  Products,
  Mbarrier,  // Here a "thread" is one of the block's mbarriers.
};

using Track = std::uint32_t;
constexpr Track trackOf(unsigned rank, Channel channel, unsigned warp = 0) {
  return rank << 16 | static_cast<unsigned>(channel) << 8 | warp;
}

// What these lanes did on the track before `time` is known.
struct Mark {
  Track track;
  LaneMask lanes;
  Time time;

  bool operator==(const Mark&) const = default;
};

// About one cluster.
class ClusterClock {
 public:
  explicit operator bool() const { return marks_ != nullptr; }
  bool operator==(const ClusterClock&) const = default;
  std::size_t size() const { return marks_ ? marks_->size() : 0; }

  // The lanes whose access with this stamp is known.
  LaneMask lanesKnown(Track track, Time stamp) const;
  bool isAlike(const ClusterClock& other) const {
    return marks_ && other.marks_ && *marks_ == *other.marks_;
  }
  void join(const ClusterClock& other);
  // They must be in the order of their tracks.
  void add(std::span<const Mark> marks);

 private:
  friend class GridClock;
  using Marks = std::vector<Mark>;  // By track, latest first. A lane is once in a track.

  bool holds(std::span<const Mark> marks) const;

  std::shared_ptr<const Marks> marks_;
};

// About all the clusters of a launch: a tree over their numbers.
class GridClock {
 public:
  explicit operator bool() const { return root_ != nullptr; }
  bool operator==(const GridClock& other) const { return root_ == other.root_; }

  LaneMask lanesKnown(std::uint64_t cluster, Track track, Time stamp) const;
  void join(const GridClock& other);
  // `bits` is the width of a cluster's number, and is the same throughout a launch.
  void add(std::uint64_t cluster, unsigned bits, const ClusterClock& clock);
  // Names this state of a clock that only grows. Two such states are joined without a walk.
  void nameAs(const void* series, std::uint64_t version) { series_ = series, version_ = version; }

 private:
  using Part = std::shared_ptr<const void>;  // A node, or at level 0 a cluster's marks.
  struct Node;

  static Part joined(const Part& a, const Part& b, unsigned level);

  Part root_;
  unsigned levels_ = 0;
  const void* series_ = nullptr;
  std::uint64_t version_ = 0;
};

struct Clock {
  ClusterClock own;  // Of the thread's cluster, which may be in `others` too.
  GridClock others;

  explicit operator bool() const { return own || others; }
  bool operator==(const Clock&) const = default;
  void join(const Clock& other) {
    own.join(other.own);
    others.join(other.others);
  }
};

}  // namespace ocelot::trace::race
