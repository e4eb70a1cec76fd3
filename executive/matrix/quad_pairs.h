// mma.m8n8k4 with f16: four separate products, each on two quads of lanes. An H100's tensor cores
// no longer have it, so its assembler builds it from single-precision instructions.
#pragma once

#include "executive/matrix/product.h"

namespace ocelot::matrix {

struct QuadPairs {
  Type d, c;
  bool aByRows, bByColumns;

  static constexpr unsigned kFactorRegisters = 2;
  static unsigned sumRegisters(Type type) { return type == Type::F16 ? 4 : 8; }
};

// D must not overlap the other operands.
void multiply(const QuadPairs& form, const Operands& operands);

}  // namespace ocelot::matrix
