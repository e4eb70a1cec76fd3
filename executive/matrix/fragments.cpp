#include "executive/matrix/fragments.h"

#include <algorithm>
#include <type_traits>

namespace ocelot::matrix {
namespace {

unsigned registerBits(Type type) { return type == Type::F64 ? 64 : 32; }

struct Position {
  unsigned row, column;

  Position transposed() const { return {column, row}; }
};

Position sizeOf(Shape shape, Role role) {
  return {role == Role::B ? shape.k : shape.m, role == Role::A ? shape.k : shape.n};
}

unsigned distinctRegisters(Shape shape, Role role, Type type) {
  const auto [rows, columns] = sizeOf(shape, role);
  return rows * columns * ptx::bitsOf(type) / (kCoreWords * registerBits(type));
}

struct Holder {
  unsigned index;    // Of the register.
  unsigned element;  // Counted through all lanes.
};

Holder holderOfSum(Shape shape, Type type, Position at) {
  const auto [row, column] = shape.isWide() ? at.transposed() : at;
  const unsigned first = blocksOf(shape, type).sumIndex(type, row / kLines, column / kLines);
  const unsigned element = row % kLines * kLines + column % kLines;
  return type == Type::F16 ? Holder{first, element} : Holder{first + element % 2, element / 2};
}

Holder holderOfFactor(Shape shape, Role role, Type type, Position at) {
  const auto [line, k] = role == Role::B ? at.transposed() : at;
  const Product product = blocksOf(shape, type);
  const unsigned perLine = shape.k / product.chunks, block = line / kLines, chunk = k / perLine;
  const bool isLeft = (role == Role::A) != shape.isWide();
  return {isLeft ? product.aIndex(block, chunk) : product.bIndex(block, chunk),
          line % kLines * perLine + k % perLine};
}

}  // namespace

unsigned chunksOf(Shape shape, Type factor) {
  return shape.k * ptx::bitsOf(factor) / (kLineWords * registerBits(factor));
}

Product blocksOf(Shape shape, Type factor) {
  return {.rowBlocks = std::max(shape.m, shape.n) / kLines,
          .columnBlocks = std::min(shape.m, shape.n) / kLines,
          .chunks = chunksOf(shape, factor)};
}

unsigned fragmentRegisters(Shape shape, Role role, Type type) {
  return type == Type::F16 && role != Role::Sums ? 8 : distinctRegisters(shape, role, type);
}

FragmentLayout::FragmentLayout(Shape shape, Role role, Type type, bool rowMajor)
    : registerBytes_(kCoreWords * registerBits(type) / 8),
      registers_(fragmentRegisters(shape, role, type)),
      distinctRegisters_(distinctRegisters(shape, role, type)) {
  const auto inMemory = [&](Position at) { return rowMajor ? at : at.transposed(); };
  const unsigned bits = ptx::bitsOf(type);
  const auto [runs, length] = inMemory(sizeOf(shape, role));
  // Whether the elements of one lane's register are neighbours in memory too.
  const bool whole = rowMajor == (role == Role::Sums ? !shape.isWide() : role == Role::A);
  runs_ = runs;
  runBytes_ = length * bits / 8;
  pieceBytes_ = (whole ? registerBits(type) : bits) / 8;
  offsets_.resize(runs_ * runBytes_ / pieceBytes_);
  for (unsigned offset = 0; offset < runs_ * runBytes_; offset += pieceBytes_) {
    const Position at = inMemory({offset / runBytes_, offset % runBytes_ * 8 / bits});
    const auto [index, element] =
        role == Role::Sums ? holderOfSum(shape, type, at) : holderOfFactor(shape, role, type, at);
    offsets_[(index * registerBytes_ + element * bits / 8) / pieceBytes_] = offset;
  }
}

// Calls `copy(register, offset in it, offset in the tile, bytes)`.
template <class Copy>
void FragmentLayout::forEachPiece(Copy copy) const {
  const auto withSize = [&](auto bytes) {
    const std::uint16_t* offset = offsets_.data();
    const unsigned registers = distinctRegisters_, size = registerBytes_;
    for (unsigned index = 0; index < registers; ++index) {
#pragma GCC unroll 8
      for (unsigned at = 0; at < size; at += bytes) copy(index, at, *offset++, bytes);
    }
  };
  switch (pieceBytes_) {
    case 1: return withSize(std::integral_constant<unsigned, 1>());
    case 2: return withSize(std::integral_constant<unsigned, 2>());
    case 4: return withSize(std::integral_constant<unsigned, 4>());
    default: return withSize(std::integral_constant<unsigned, 8>());
  }
}

void FragmentLayout::load(const std::byte* tile, Word* const* registers) const {
  forEachPiece([=](unsigned index, unsigned at, unsigned offset, auto bytes) {
    std::memcpy(reinterpret_cast<std::byte*>(registers[index]) + at, tile + offset, bytes);
  });
  for (unsigned index = distinctRegisters_; index < registers_; ++index) {
    std::memcpy(registers[index], registers[index - distinctRegisters_], sizeof(Core));
  }
}

void FragmentLayout::store(std::byte* tile, const Word* const* registers) const {
  forEachPiece([=](unsigned index, unsigned at, unsigned offset, auto bytes) {
    std::memcpy(tile + offset, reinterpret_cast<const std::byte*>(registers[index]) + at, bytes);
  });
}

}  // namespace ocelot::matrix
