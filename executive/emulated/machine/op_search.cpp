#include "executive/emulated/machine/op_search.h"

#include <algorithm>

#include "executive/emulated/handlers/control.h"

namespace ocelot::emulated {
namespace {

bool isJump(const Op& op) {
  using enum Direction;
  return std::ranges::any_of(std::array{Forward, Backward, BackwardPolling},
                             [&](Direction way) { return op.run == jumpHandler(way); });
}

}  // namespace

const Op* nextInstruction(const DecodedFunction& function, const Op* op) {
  const Op* ahead = op;
  for (std::size_t left = function.ops.size(); left > 0; --left) {
    if (ahead->detail->origin != nullptr) return ahead;
    if (isJump(*ahead)) {
      ahead += ahead->immediate;
    } else if (ahead != &function.ops.back()) {
      ++ahead;
    }
  }
  while (op->detail->origin == nullptr && op != &function.ops.front()) --op;
  return op;
}

const Op* barrierBefore(const DecodedFunction& function, const Op* op) {
  while (op > function.entry && !(--op)->detail->isCollective) {
  }
  return op;
}

}  // namespace ocelot::emulated
