#include "trace/race_detector/clock.h"

#include <algorithm>
#include <array>
#include <iterator>

namespace ocelot::trace::race {
namespace {

constexpr unsigned kBitsPerLevel = 3, kChildren = 1U << kBitsPerLevel;
constexpr LaneMask kAll = ~LaneMask{0};

Channel channelOf(Track track) { return static_cast<Channel>(track >> 8 & 0xff); }
Track blockTrackOf(Track track) { return trackOf(track >> 16, Channel::WholeBlock); }
bool isImmediate(Track track) { return channelOf(track) <= Channel::Reads; }

bool comesBefore(const Mark& a, const Mark& b) {
  return a.track != b.track ? a.track < b.track : a.time > b.time;
}

LaneMask lanesOn(std::span<const Mark> marks, Track track, Time stamp) {
  LaneMask lanes = 0;
  for (auto mark = std::ranges::lower_bound(marks, track, {}, &Mark::track);
       mark != marks.end() && mark->track == track && mark->time > stamp; ++mark) {
    lanes |= mark->lanes;
  }
  return lanes;
}

LaneMask lanesIn(std::span<const Mark> marks, Track track, Time stamp) {
  if (isImmediate(track) && lanesOn(marks, blockTrackOf(track), stamp) != 0) return kAll;
  return lanesOn(marks, track, stamp);
}

// Drops what other marks imply.
void simplify(std::vector<Mark>& marks) {
  std::size_t kept = 0;
  Mark block{};
  LaneMask seen = 0;
  for (Mark mark : marks) {
    Mark* const last =
        kept != 0 && marks[kept - 1].track == mark.track ? &marks[kept - 1] : nullptr;
    if (last == nullptr) seen = 0;
    mark.lanes &= ~seen;
    if (mark.lanes == 0 || (isImmediate(mark.track) && blockTrackOf(mark.track) == block.track &&
                            mark.time <= block.time)) {
      continue;
    }
    seen |= mark.lanes;
    if (channelOf(mark.track) == Channel::WholeBlock) block = mark;
    if (last != nullptr && last->time == mark.time) {
      last->lanes |= mark.lanes;
    } else {
      marks[kept++] = mark;
    }
  }
  marks.resize(kept);
}

unsigned childAt(std::uint64_t cluster, unsigned level) {
  return cluster >> (level - 1) * kBitsPerLevel & (kChildren - 1);
}

}  // namespace

LaneMask ClusterClock::lanesKnown(Track track, Time stamp) const {
  return marks_ ? lanesIn(*marks_, track, stamp) : 0;
}

bool ClusterClock::holds(std::span<const Mark> marks) const {
  return std::ranges::all_of(marks, [this](const Mark& mark) {
    return mark.time == 0 || (mark.lanes & ~lanesKnown(mark.track, mark.time - 1)) == 0;
  });
}

void ClusterClock::join(const ClusterClock& other) {
  if (!other || other == *this) return;
  if (!marks_ || other.holds(*marks_)) {
    *this = other;
  } else {
    add(*other.marks_);
  }
}

void ClusterClock::add(std::span<const Mark> marks) {
  if (holds(marks)) return;
  Marks all;
  all.reserve(size() + marks.size());
  std::ranges::merge(marks_ ? std::span(*marks_) : std::span<const Mark>(), marks,
                     std::back_inserter(all), comesBefore);
  simplify(all);
  marks_ = std::make_shared<const Marks>(std::move(all));
}

struct GridClock::Node {
  std::array<Part, kChildren> children;
};

LaneMask GridClock::lanesKnown(std::uint64_t cluster, Track track, Time stamp) const {
  const void* part = root_.get();
  for (unsigned level = levels_; level > 0 && part != nullptr; --level)
    part = static_cast<const Node*>(part)->children[childAt(cluster, level)].get();
  return part ? lanesIn(*static_cast<const ClusterClock::Marks*>(part), track, stamp) : 0;
}

GridClock::Part GridClock::joined(const Part& a, const Part& b, unsigned level) {
  if (a == b || !a) return b;
  if (!b) return a;
  if (level == 0) {
    ClusterClock first, second;
    first.marks_ = std::static_pointer_cast<const ClusterClock::Marks>(a);
    second.marks_ = std::static_pointer_cast<const ClusterClock::Marks>(b);
    first.join(second);
    return std::move(first.marks_);
  }
  const auto &ofA = static_cast<const Node*>(a.get())->children,
             &ofB = static_cast<const Node*>(b.get())->children;
  Node node;
  for (unsigned i = 0; i < kChildren; ++i) node.children[i] = joined(ofA[i], ofB[i], level - 1);
  if (node.children == ofB) return b;
  return node.children == ofA ? a : std::make_shared<const Node>(std::move(node));
}

void GridClock::join(const GridClock& other) {
  if (!other) return;
  if (series_ != nullptr && series_ == other.series_) {
    if (other.version_ > version_) *this = other;
    return;
  }
  Part both = joined(root_, other.root_, other.levels_);
  if (both == other.root_) {
    *this = other;
  } else if (both != root_) {
    root_ = std::move(both);
    series_ = nullptr;
  }
}

void GridClock::add(std::uint64_t cluster, unsigned bits, const ClusterClock& clock) {
  if (!clock) return;
  GridClock path;
  path.root_ = clock.marks_;
  while (path.levels_ * kBitsPerLevel < bits) {
    Node node;
    node.children[childAt(cluster, ++path.levels_)] = std::move(path.root_);
    path.root_ = std::make_shared<const Node>(std::move(node));
  }
  join(path);
}

}  // namespace ocelot::trace::race
