#include "executive/llvm/codegen/schedule.h"

#include <algorithm>
#include <set>

namespace ocelot::jit {
namespace {

// In instructions for one octet. A loop's inputs and outputs pass through the stack.
constexpr unsigned kLeastWorkInLoop = 60, kWorkToPassARow = 8;
// Four octets of each must fit in the CPU's sixteen registers.
constexpr unsigned kMostLiveRows = 2;

bool isArithmetic(const Node& node) {
  return !node.shape.isRegular() &&
         (node.kind == Node::Kind::Meaning || node.kind == Node::Kind::Logic);
}

class Scheduler {
 public:
  Scheduler(const Segment& segment, const Values& values) : segment_(segment), values_(values) {
    for (const Write& write : segment.writes) addOutput(write.node);
    for (const Access& access : segment.accesses) {
      for (const Index value : access.values) addOutput(value);
    }
  }

  Schedule choose(const MeaningLibrary& meanings) const {
    unsigned work = 0;
    for (const Index index : nodes_) {
      const Node& node = segment_.nodes[index];
      work += node.kind == Node::Kind::Meaning ? meanings.lengthOf(node.detail) : 1;
    }
    using enum Schedule::Order;
    const bool loops =
        work >= kLeastWorkInLoop + kWorkToPassARow * (inputs_.size() + outputs_.size());
    const bool isNarrow = work < kWorkToPassARow * nodes_.size() && mostLiveRows() <= kMostLiveRows;
    return {loops      ? InLoop
            : isNarrow ? NodeByNode
                       : OctetByOctet,
            {nodes_.begin(), nodes_.end()},
            {inputs_.begin(), inputs_.end()},
            {outputs_.begin(), outputs_.end()}};
  }

 private:
  bool isPending(Index node) const {
    return isArithmetic(segment_.nodes[node]) && !values_.hasOctets(node);
  }

  // Predicates that leave the segment are combined as masks, not as vectors.
  void addOutput(Index index) {
    if (!isPending(index) || !seenAsOutput_.insert(index).second) return;
    if (segment_.nodes[index].kind == Node::Kind::Logic) {
      for (const Index source : segment_.nodes[index].operands) addOutput(source);
    } else {
      outputs_.insert(index);
      addNode(index);
    }
  }

  void addNode(Index index) {
    if (!isPending(index)) {
      if (segment_.nodes[index].shape != kUniform) inputs_.insert(index);
    } else if (nodes_.insert(index).second) {
      for (const Index source : segment_.nodes[index].operands) addNode(source);
    }
  }

  // Between one node and the next. Inputs are loaded when they are first needed.
  std::size_t mostLiveRows() const {
    std::set<Index> live = outputs_;
    std::size_t most = live.size();
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      live.erase(*node);
      for (const Index source : segment_.nodes[*node].operands) {
        if (nodes_.contains(source)) live.insert(source);
      }
      most = std::max(most, live.size());
    }
    return most;
  }

  const Segment& segment_;
  const Values& values_;
  std::set<Index> nodes_, inputs_, outputs_, seenAsOutput_;
};

}  // namespace

Schedule scheduleOf(const Segment& segment, const Values& values, const MeaningLibrary& meanings) {
  return Scheduler(segment, values).choose(meanings);
}

}  // namespace ocelot::jit
