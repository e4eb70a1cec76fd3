// Finds a body's floating-point products, and the sums that could take them in.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ptx/function.h"

namespace ocelot::ptx::fusion {

struct Format {
  Type type;
  bool flushes, saturates;
};

// A value, if that is a product or its negative.
struct Term {
  std::uint32_t product = Instruction::kNone;
  bool negated = false;
  bool factorsChanged = false;  // They may have, between the `mul` and this use.
};

struct Product {
  Format format;
  std::vector<std::uint32_t>
      instructions;        // The `mul`, then each `mov` and `neg` that passes it on.
  std::uint32_t time;      // Of the `mul`, in the order of the search.
  bool hasConstantFactor;  // Then it is fused in other blocks too.
  std::uint32_t sums = 0;
  bool needed = false;  // Something wants it rounded, so no further sum takes it in.
  bool fused = false, needsCopies = false;
};

struct Sum {
  std::uint32_t instruction;
  std::array<Term, 2> terms;
  std::optional<std::size_t> fused;  // Which term.
};

struct Candidates {
  std::vector<Product> products;
  std::vector<Sum> sums;
};

Candidates findCandidates(const Body& body);

inline bool isLiteral(const Operand& operand) {
  return operand.kind == Operand::Kind::Single || operand.kind == Operand::Kind::Double;
}

}  // namespace ocelot::ptx::fusion
