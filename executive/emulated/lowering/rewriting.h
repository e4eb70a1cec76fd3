#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ptx/function.h"

namespace ocelot::emulated {

// What runs in place of each instruction of a body, after the rewrites by which NVIDIA's assembler
// changes results. The body keeps its instructions as written, and may gain registers.
class Rewriting {
 public:
  Rewriting(ptx::Body& body, bool optimised);

  // None for a product that was fused into its sums; several for some divisions.
  std::span<const ptx::Instruction> of(std::uint32_t index) const;

 private:
  const ptx::Body& body_;
  std::vector<ptx::Instruction> rewritten_;
  std::vector<std::uint32_t> starts_;  // Empty if nothing was rewritten.
};

}  // namespace ocelot::emulated
