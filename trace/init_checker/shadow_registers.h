#pragma once

#include <array>
#include <vector>

#include "trace/init_checker/program.h"
#include "trace/init_checker/taint.h"

namespace ocelot::trace::init {

// The taints of one warp's cells. Only a cell that is undefined in some lane takes room.
// A frame is numbered by its depth of calls; lanes in different functions can share it.
class ShadowRegisters {
 public:
  bool isClean() const { return free_.size() == rows_.size(); }

  LaneMask undefinedLanes(unsigned frame, Cell cell) const {
    return frame < frames_.size() && cell < frames_[frame].size() ? frames_[frame][cell].lanes : 0;
  }
  Taint get(unsigned frame, Cell cell, unsigned lane) const {
    if ((undefinedLanes(frame, cell) >> lane & 1) == 0) return {};
    return rows_[frames_[frame][cell].row].taints[lane];
  }
  void set(unsigned frame, Cell cell, unsigned lane, const Taint& taint);
  void clear(unsigned frame, Cell cell, LaneMask lanes) {
    if ((undefinedLanes(frame, cell) & lanes) == 0) return;
    Entry& entry = frames_[frame][cell];
    entry.lanes &= ~lanes;
    if (entry.lanes == 0) free_.push_back(entry.row);
  }
  void clearFrame(unsigned frame, LaneMask lanes);
  void clearOrigin(OriginId origin, unsigned lane);
  void clearAll();

 private:
  struct Entry {
    LaneMask lanes = 0;
    std::uint32_t row = 0;
  };
  struct Row {
    unsigned frame;  // With `cell`, its last owner.
    Cell cell;
    std::array<Taint, kWarpSize> taints;
  };

  std::vector<std::vector<Entry>> frames_;
  std::vector<Row> rows_;
  std::vector<std::uint32_t> free_;
};

}  // namespace ocelot::trace::init
