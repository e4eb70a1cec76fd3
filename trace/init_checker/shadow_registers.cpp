#include "trace/init_checker/shadow_registers.h"

namespace ocelot::trace::init {

void ShadowRegisters::set(unsigned frame, Cell cell, unsigned lane, const Taint& taint) {
  if (cell == kNoCell) return;
  if (!taint) return clear(frame, cell, LaneMask{1} << lane);
  if (frame >= frames_.size()) frames_.resize(frame + 1);
  if (cell >= frames_[frame].size()) frames_[frame].resize(cell + 1);
  Entry& entry = frames_[frame][cell];
  if (entry.lanes == 0) {
    if (free_.empty()) {
      free_.push_back(static_cast<std::uint32_t>(rows_.size()));
      rows_.emplace_back();
    }
    entry.row = free_.back();
    free_.pop_back();
    rows_[entry.row].frame = frame;
    rows_[entry.row].cell = cell;
  }
  entry.lanes |= LaneMask{1} << lane;
  rows_[entry.row].taints[lane] = taint;
}

void ShadowRegisters::clearFrame(unsigned frame, LaneMask lanes) {
  for (const Row& row : rows_) {
    if (row.frame == frame) clear(frame, row.cell, lanes);
  }
}

void ShadowRegisters::clearOrigin(OriginId origin, unsigned lane) {
  for (const Row& row : rows_) {
    if (get(row.frame, row.cell, lane).origin == origin)
      clear(row.frame, row.cell, LaneMask{1} << lane);
  }
}

void ShadowRegisters::clearAll() {
  for (const Row& row : rows_) frames_[row.frame][row.cell].lanes = 0;
  rows_.clear();
  free_.clear();
}

}  // namespace ocelot::trace::init
