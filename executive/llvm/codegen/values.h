#pragma once

#include <array>
#include <functional>
#include <vector>

#include "executive/llvm/codegen/meaning_library.h"

namespace ocelot::jit {

// What the code of a segment is given.
struct Scope {
  Builder& builder;
  const MeaningLibrary& meanings;
  const Plan& plan;
  Ir context, registers, windows, warp, active;
  Label start;     // Of the segment, for when it is worth trying again.
  Label fallback;  // Where the interpreter runs the segment instead.
  Ir lane;         // If set, only this lane runs, and every node is a scalar.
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
  Ir activeLanes(unsigned octet);

  // Emits the checks and the exchanges between octets, which must come before any write.
  void prepare();
  // Emits all that `mask` needs of an octet.
  void prepareMask(Index node, unsigned octet);

 private:
  struct Known {
    std::array<Ir, kOctets> bases, octets, signs;
    Ir single, mask;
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
  std::array<Ir, kOctets> active_;
};

}  // namespace ocelot::jit
