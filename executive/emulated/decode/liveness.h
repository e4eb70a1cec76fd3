#pragma once

#include <boost/dynamic_bitset.hpp>
#include <vector>

#include "executive/emulated/decode/flow_graph.h"

namespace ocelot::emulated {

// Which values a thread may still read when it enters each block.
class Liveness {
 public:
  explicit Liveness(const FlowGraph& graph);

  // False for constants, hoisted values, and those that live within single blocks.
  bool crossesBlocks(Value value) const { return numbers_[indexOf(value)] != kUnnumbered; }
  bool isLiveInto(BlockIndex block, Value value) const {
    return crossesBlocks(value) && liveIn_[block][numbers_[indexOf(value)]];
  }
  template <class Visit>
  void forEachLiveInto(BlockIndex block, Visit visit) const {
    const Set& live = liveIn_[block];
    for (auto i = live.find_first(); i != Set::npos; i = live.find_next(i)) visit(crossing_[i]);
  }

 private:
  using Set = boost::dynamic_bitset<>;
  static constexpr std::uint32_t kUnnumbered = ~std::uint32_t{0};

  std::vector<std::uint32_t> numbers_;
  std::vector<Value> crossing_;
  std::vector<Set> liveIn_;
};

}  // namespace ocelot::emulated
