// D = A * B + C on one warp, whichever instruction asked for it.
#pragma once

#include "executive/matrix/cores.h"
#include "ptx/type.h"

namespace ocelot::matrix {

using ptx::Type;

inline constexpr unsigned kMostRowBlocks = 4, kMostColumnBlocks = 32, kMostChunks = 4;

// The shape is counted in cores: blocks of eight rows or columns, and chunks along K. For f64, a
// core's words have 64 bits.
struct Product {
  // How the sum of an element's terms is split up. The assembler builds some forms from others.
  enum class Steps : std::uint8_t {
    One,
    EachChunk,
    ThroughHalves,  // fp8 as f16, in two steps from zero, and then C.
  };

  Type d, a, b, c;
  unsigned rowBlocks = 2, columnBlocks = 1;
  unsigned chunks = 1;  // Of B. A sparse A has half as many.
  Steps steps = Steps::One;
  bool sparse = false;
  unsigned selector = 0;  // Which lanes hold the metadata.
  bool negates = false;
  bool saturates = false;
  bool exclusiveOr = false;  // For single bits, in place of `and`.

  bool operator==(const Product&) const = default;

  unsigned storedChunks() const { return sparse ? chunks / 2 : chunks; }
  unsigned aRegisters() const { return rowBlocks * storedChunks(); }
  unsigned bRegisters() const { return columnBlocks * chunks; }
  unsigned sumRegisters(Type type) const { return rowBlocks * columnBlocks * perBlock(type); }

  // The order of the registers. Row blocks come in pairs, which alternate.
  unsigned aIndex(unsigned row, unsigned chunk) const {
    return rowBlocks == 1 ? chunk : (row / 2 * storedChunks() + chunk) * 2 + row % 2;
  }
  unsigned bIndex(unsigned column, unsigned chunk) const { return column * chunks + chunk; }
  unsigned sumIndex(Type type, unsigned row, unsigned column) const {
    return (column * rowBlocks + row) * perBlock(type);
  }
  // Of 8 x 8 sums, a lane has two neighbours in a row: in one register, or in two.
  static unsigned perBlock(Type type) { return type == Type::F16 ? 1 : 2; }
};

// The registers of each matrix. D may be C itself, but must not overlap anything else.
struct Operands {
  const Word* const* a;
  const Word* const* b;
  const Word* const* c;
  Word* const* d;
  const Word* metadata = nullptr;
};

// A block of eight rows of a sparse A, with zeros filled in.
struct Expanded {
  std::array<Core, kMostChunks> values;
  std::array<Core, kMostChunks> stored;  // All ones in the elements that A holds.
};

Expanded expand(const Product& product, const Operands& operands, unsigned row);

}  // namespace ocelot::matrix
