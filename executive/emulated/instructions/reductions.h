// The read-modify-write operations that atom, red and the asynchronous reductions share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "executive/emulated/lowering/lowerer.h"

namespace ocelot::emulated {

enum class Combiner : std::uint8_t { And, Or, Xor, Add, Inc, Dec, Min, Max, Exch };

struct Reduction {
  unsigned bytes;
  // Updates one element atomically and gives its old bits. Floats need the default FloatMode.
  std::uint64_t (*update)(std::byte* place, std::uint64_t operand, bool inShared);
  Transfer atom, red;
};

Combiner takeCombiner(Lowerer& in);
// Null if the operation does not apply to the type.
const Reduction* findReduction(Combiner combiner, Type type);
// Takes the .noftz that half types must have, and refuses a pair that does not exist.
const Reduction& requireReduction(Lowerer& in, Combiner combiner, Type type);
// The sum that bulk copies make. Unlike atom and red, it keeps subnormals in global memory.
const Reduction& unflushedSingleSum();

}  // namespace ocelot::emulated
