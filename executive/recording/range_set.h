#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "ocelot/trace/launch_recorder.h"

namespace ocelot::executive {

// A set of offsets, kept as its longest runs.
class RangeSet {
 public:
  void add(MemoryRange range) {
    if (range.size == 0) return;
    std::uint64_t end = range.end();
    auto run = ends_.upper_bound(range.offset);
    if (run != ends_.begin() && std::prev(run)->second >= range.offset) {
      --run;
    } else {
      run = ends_.emplace_hint(run, range.offset, end);
    }
    for (auto next = std::next(run); next != ends_.end() && next->first <= end;) {
      end = std::max(end, next->second);
      next = ends_.erase(next);
    }
    run->second = std::max(run->second, end);
  }

  // Empty if the offset is not in the set.
  MemoryRange runAround(std::uint64_t offset) const {
    auto run = ends_.upper_bound(offset);
    if (run == ends_.begin() || (--run)->second <= offset) return {};
    return {run->first, run->second - run->first};
  }

  // Calls `visit` with each part of the range that is not in the set.
  template <class Visit>
  void forEachGap(MemoryRange range, Visit visit) const {
    std::uint64_t at = std::max(range.offset, runAround(range.offset).end());
    for (auto run = ends_.upper_bound(at); at < range.end(); ++run) {
      const bool last = run == ends_.end() || run->first >= range.end();
      visit(MemoryRange{at, (last ? range.end() : run->first) - at});
      if (last) return;
      at = run->second;
    }
  }

  bool overlaps(MemoryRange range) const {
    const auto next = ends_.lower_bound(range.end());
    return next != ends_.begin() && std::prev(next)->second > range.offset;
  }

  std::vector<MemoryRange> runs() const {
    std::vector<MemoryRange> all;
    for (const auto& [begin, end] : ends_) all.push_back({begin, end - begin});
    return all;
  }

 private:
  std::map<std::uint64_t, std::uint64_t> ends_;  // By beginning.
};

}  // namespace ocelot::executive
