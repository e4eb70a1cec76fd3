// A piece of work, and its place in the order of all work.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "ocelot/trace/work_events.h"

namespace ocelot::trace {

// Work is dealt into chains, in each of which every piece follows the one before. A chain is
// usually a stream, but streams and graph nodes that never overlap share one.
struct Stamp {
  std::uint32_t chain = 0;
  std::uint64_t tick = 0;
};

// A past: how far each chain belongs to it.
class Clock {
 public:
  std::uint64_t at(std::uint32_t chain) const { return chain < ticks_.size() ? ticks_[chain] : 0; }
  bool covers(Stamp stamp) const { return at(stamp.chain) >= stamp.tick; }
  bool covers(const Clock& other) const {
    for (std::uint32_t chain = 0; chain < other.ticks_.size(); ++chain) {
      if (at(chain) < other.ticks_[chain]) return false;
    }
    return true;
  }

  void add(Stamp stamp) {
    if (stamp.chain >= ticks_.size()) ticks_.resize(stamp.chain + 1);
    ticks_[stamp.chain] = std::max(ticks_[stamp.chain], stamp.tick);
  }
  void join(const Clock& other) {
    if (other.ticks_.size() > ticks_.size()) ticks_.resize(other.ticks_.size());
    for (std::size_t i = 0; i < other.ticks_.size(); ++i) {
      ticks_[i] = std::max(ticks_[i], other.ticks_[i]);
    }
  }

 private:
  std::vector<std::uint64_t> ticks_;
};

// The chain of the host's own loads and stores.
inline constexpr std::uint32_t kHostChain = 0;

struct Work {
  std::uint64_t id = 0;
  WorkKind kind = WorkKind::Launch;
  Stamp stamp;
  Clock clock;  // Includes the work itself.

  std::string_view call;
  std::string kernel;
  std::uint64_t stream = 0;
  HostStack stack;
  bool inGraph = false;

  bool hasBegun = false;
  bool hasRival = false;  // Some earlier work does not precede it.
  // A kernel has fenced, or has exchanged signals with the host.
  std::atomic<bool> fenced = false, talksToHost = false;

  bool isHostAccess() const { return stamp.chain == kHostChain; }
  bool precedes(const Work& other) const { return other.clock.covers(stamp); }
  bool isOrderedWith(const Work& other) const { return precedes(other) || other.precedes(*this); }
};

}  // namespace ocelot::trace
