// The fragments of wmma, whose layouts the manual leaves open: they are those of mma, side by side.
#pragma once

#include <vector>

#include "executive/matrix/product.h"

namespace ocelot::matrix {

struct Shape {
  unsigned m, n, k;

  bool operator==(const Shape&) const = default;
  // Such a product is done transposed, with A and B changing places.
  bool isWide() const { return n > m; }
};

// The cores along K in a matrix of this type.
unsigned chunksOf(Shape shape, Type factor);

// A Product with only its shape filled in.
Product blocksOf(Shape shape, Type factor);

enum class Role : std::uint8_t { A, B, Sums };

// Factors of f16 always take eight registers, and repeat themselves to fill them.
unsigned fragmentRegisters(Shape shape, Role role, Type type);

// Moves a fragment from or to a tile whose rows, or columns, follow each other without gaps.
class FragmentLayout {
 public:
  static constexpr unsigned kMostTileBytes = 1024;

  FragmentLayout(Shape shape, Role role, Type type, bool rowMajor);

  unsigned registers() const { return registers_; }
  // The tile's rows, if it is row-major, or else its columns.
  unsigned runs() const { return runs_; }
  unsigned runBytes() const { return runBytes_; }
  // The size of what is moved at once.
  unsigned pieceBytes() const { return pieceBytes_; }

  void load(const std::byte* tile, Word* const* registers) const;
  void store(std::byte* tile, const Word* const* registers) const;

 private:
  template <class Copy>
  void forEachPiece(Copy copy) const;

  unsigned runs_, runBytes_, pieceBytes_;
  unsigned registerBytes_, registers_, distinctRegisters_;
  std::vector<std::uint16_t> offsets_;  // In the tile, of each piece of each register.
};

}  // namespace ocelot::matrix
