#pragma once

#include <array>
#include <functional>
#include <map>
#include <vector>

#include "executive/llvm/codegen/meaning_library.h"

namespace ocelot::jit {

struct Schedule;

// The indices that a window admits: `count` from `lowest`, which is at `offset` in it.
struct IndexRange {
  Ir lowest, count, offset;
  Ir indexZero;  // Where the index 0 would point.
};

// For code in which only one lane runs, and every node is a scalar.
struct OneLane {
  Ir number;
  std::map<std::uint32_t, Ir> cells;        // By slot: variables that stand for its irregular ones.
  std::map<Index, IndexRange> indexRanges;  // By window: those that are known beforehand.
  Ir missedWindow, missedAddress;           // Variables, set by a check that then goes to `start`.
};

// What the code of a segment is given.
struct Scope {
  Builder& builder;
  const MeaningLibrary& meanings;
  const Plan& plan;
  Ir context, registers, windows, warp, active;
  Label start;     // Of the segment, for when it is worth trying again.
  Label fallback;  // Where the interpreter runs the segment instead.
  const OneLane* lane = nullptr;
};

unsigned widthOf(Bits bits);
// The lanes of an octet that a mask has, as negative numbers.
Ir lanesOf(Builder& builder, Ir mask, unsigned octet);

// Emits a segment's nodes as they are asked for, each once. Asking octet by octet keeps few vectors
// alive at a time.
class Values {
 public:
  // Gives what a Loaded node holds in an octet: a scalar if that is the same throughout.
  using Loader = std::function<Ir(const Node&, unsigned octet)>;

  // Reads the frame's scalars, since the segment's writes may come before their last use.
  Values(const Scope& scope, const Segment& segment, Loader loader);

  // A regular node's value in the first lane of the span that has the octet.
  Ir base(Index node, unsigned octet = 0);
  // Its value in the octet's own first lane.
  Ir first(Index node, unsigned octet);
  // Any node's value in the one lane that runs.
  Ir single(Index node);
  // A predicate's lanes are words, negative for true.
  Ir octet(Index node, unsigned octet);
  Ir mask(Index node);
  Ir activeLanes(unsigned octet) const { return lanesOf(b_, scope_.active, octet); }
  bool hasOctets(Index node) const { return static_cast<bool>(known_[node].octets[0]); }

  void requireLikelyShapes();
  // Emits the checks and the exchanges between octets, which must come before any write.
  void prepare();
  // Emits what lies between some nodes and others as a loop over the octets.
  void computeInLoop(const Schedule& schedule);
  // Emits all that `mask` needs of an octet.
  void prepareMask(Index node, unsigned octet);

 private:
  struct Known {
    std::array<Ir, kOctets> bases, octets, signs;
    Ir single, mask;
    Ir room;  // Where a loop has left the octets.
    Type type = nullptr;
  };

  const Node& operator[](Index node) const { return segment_.nodes[node]; }
  Ir cell(const Place& place, unsigned lane) const;
  Ir apply(const Node& node, const std::function<Ir(Index)>& operand);
  Ir computeBase(const Node& node, unsigned octet);
  Ir computeOctet(Index node, unsigned octet);
  Ir computeSingle(Index node);
  Ir lanesBelow(const Node& node);
  Ir permuted(const Node& node, unsigned octet);
  void requireNoWrap(const Node& node, unsigned octet);

  const Scope& scope_;
  Builder& b_;
  const Segment& segment_;
  Loader loader_;
  std::vector<Known> known_;
};

}  // namespace ocelot::jit
