#include "executive/matrix/product.h"

namespace ocelot::matrix {
namespace {

// Each two stored units go to the places, among four, that four bits of metadata give.
template <class Unit, class Group>
void spread(const Word* stored, Word metadata, unsigned line, Core* cores) {
  constexpr unsigned kUnitBits = 8 * sizeof(Unit), kGroupsInLine = kLineBytes / sizeof(Group);
  const auto units = loadVector<std::array<Unit, kLineBytes / sizeof(Unit)>>(stored);
  for (unsigned i = 0; i < 2 * kGroupsInLine; ++i, metadata >>= 4) {
    const Group group = Group{units[2 * i]} << (metadata & 3) * kUnitBits |
                        Group{units[2 * i + 1]} << (metadata >> 2 & 3) * kUnitBits;
    const unsigned word = i % kGroupsInLine * (sizeof(Group) / sizeof(Word));
    storeVector(&cores[i / kGroupsInLine][line * kLineWords + word], group);
  }
}

}  // namespace

// tf32 moves as pairs of 16-bit units, and pairs of 4-bit integers as bytes.
Expanded expand(const Product& product, const Operands& operands, unsigned row) {
  constexpr std::array<Word, kLineWords> kOnes{~0U, ~0U, ~0U, ~0U};
  const bool wide = ptx::bitsOf(product.a) >= 16;
  const auto spreadLine =
      wide ? spread<std::uint16_t, std::uint64_t> : spread<std::uint8_t, std::uint32_t>;
  Expanded expanded;
  for (unsigned chunk = 0; chunk < product.storedChunks(); ++chunk) {
    const Word* stored = operands.a[product.aIndex(row, chunk)];
    const unsigned part = product.selector * product.storedChunks() + chunk;
    for (unsigned line = 0; line < kLines; ++line) {
      const Word* quad = operands.metadata + line * kLineWords;
      const Word metadata = wide ? quad[part] >> 16 * row : quad[2 * part + row];
      spreadLine(stored + line * kLineWords, metadata, line, &expanded.values[2 * chunk]);
      spreadLine(kOnes.data(), metadata, line, &expanded.stored[2 * chunk]);
    }
  }
  return expanded;
}

}  // namespace ocelot::matrix
