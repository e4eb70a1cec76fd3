// The checks of a segment's accesses. Whatever they do not admit, the interpreter deals with.
#pragma once

#include "executive/llvm/codegen/values.h"

namespace ocelot::jit {

// Where the lanes find their bytes, for the offset Reach::low.
struct Reached {
  // Unless scattered: the first lane of each octet. Also set in code for one lane with an index.
  std::array<Ir, kOctets> pointers;
  // Otherwise: the lanes' offsets from `base`. Those of idle lanes may be anything.
  Ir base;
  std::array<Ir, kOctets> offsets;
};

Reached checkReach(const Scope& scope, Values& values, const Segment& segment, const Reach& reach);

IndexRange indexRangeOf(const Scope& scope, const Reach& reach, Ir base);
// Tries the segment again if the window moves, and otherwise falls back.
void moveWindow(const Scope& scope, Ir window, Ir address);

// Puts the octets of a value on the stack, so that a lane chosen at run time can be read.
class Spilled {
 public:
  Spilled(Builder& builder, const std::array<Ir, kOctets>& octets);
  Ir operator[](Ir lane) const;

 private:
  Ir room_;
  Type element_;
  unsigned bytes_;
};

}  // namespace ocelot::jit
