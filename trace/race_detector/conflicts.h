// The exact judgement of two accesses to one word, for when a glance at the cell has not cleared
// them.
#pragma once

#include "trace/race_detector/state.h"

namespace ocelot::trace::race {

// Lives for one access by a warp.
class Judge {
 public:
  // `stamp` has the access's block, time, warp and site.
  Judge(ClusterState& cluster, Cell stamp) : cluster_(cluster), stamp_(stamp) {}

  // Whether the earlier access to these of its bytes happens before what the lane does now.
  bool isOrdered(Cell earlier, unsigned bytes, unsigned lane);

  // Reports the two unless they are ordered or harmless. `word` is the address of the word. Gives
  // the bits that the new cell is to have besides.
  Cell judge(const AccessEvent& event, Cell earlier, Address word, unsigned bytes, unsigned lane);

  // Whether the lane stores what these bytes hold, or are about to from `earlier`.
  bool storesSameValue(const AccessEvent& event, Cell earlier, Address word, unsigned bytes,
                       unsigned lane) const;

 private:
  bool isSignalledLoad(Cell earlier) const;
  LaneMask lanesKnown(const Clock& clock, Cell earlier) const;
  bool areMorallyStrong(const AccessEvent& event, Cell earlier) const;
  // The lane that made the earlier store, if that is part of this same access.
  int laneInSameStore(const AccessEvent& event, Cell earlier, unsigned lane) const;
  bool changesNothing(const AccessEvent& event, Cell earlier, Address word, unsigned bytes,
                      unsigned lane) const;
  void report(const AccessEvent& event, Cell earlier, Address word, unsigned bytes, unsigned lane,
              bool sameValue);

  ClusterState& cluster_;
  Cell stamp_;
  // The last look-up in a view, as neighbouring words tend to need the same.
  const View* lastView_ = nullptr;
  Cell lastCell_ = 0;
  LaneMask lastLanes_ = 0;
  unsigned lastReported_ = SiteTable::kNone;
};

}  // namespace ocelot::trace::race
