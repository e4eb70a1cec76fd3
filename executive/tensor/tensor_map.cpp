#include "executive/tensor/tensor_map.h"

#include <cstring>

namespace ocelot::tensor {
namespace {

// A stride is kept in chunks: 32 bits in its own word, and 4 more here.
constexpr unsigned kHighStrideBits = 224;
constexpr unsigned kCornerBits = 448;

bool countsFromOne(Field field) { return field >= Field::Pixels && field <= Field::Step; }

std::uint64_t maskOf(unsigned count) { return ~std::uint64_t{0} >> (64 - count); }

}  // namespace

unsigned bytesOf(ElementType type) {
  switch (type) {
    case ElementType::U8: return 1;
    case ElementType::U16:
    case ElementType::F16:
    case ElementType::BF16: return 2;
    case ElementType::U64:
    case ElementType::S64:
    case ElementType::F64: return 8;
    default: return 4;
  }
}

TensorMap TensorMap::load(const void* bytes) {
  TensorMap map;
  std::memcpy(map.words_.data(), bytes, kBytes);
  return map;
}

void TensorMap::store(void* bytes) const { std::memcpy(bytes, words_.data(), kBytes); }

TensorMap::Bits TensorMap::placeOf(Field field, unsigned index) {
  switch (field) {
    case Field::Address: return {0, 64};
    case Field::IsIm2col: return {64, 1};
    case Field::LastDimension: return {68, 3};
    case Field::Type: return {71, 4};
    case Field::Interleave: return {75, 2};
    case Field::Swizzle: return {77, 2};
    case Field::FillsWithNan: return {79, 1};
    case Field::RoundsToTf32: return {80, 1};
    case Field::Promotion: return {81, 2};
    case Field::Stride: return {96 + 32 * index, 32};
    case Field::Size: return {256 + 32 * index, 32};
    case Field::Step: return {416 + 3 * index, 3};
    case Field::Box: return {440 + 8 * index, 8};
    case Field::Pixels: break;
  }
  return {480, 10};
}

std::uint64_t TensorMap::read(Bits bits) const {
  return words_[bits.first / 64] >> bits.first % 64 & maskOf(bits.count);
}

void TensorMap::write(Bits bits, std::uint64_t value) {
  words_[bits.first / 64] ^= ((read(bits) ^ value) & maskOf(bits.count)) << bits.first % 64;
}

std::uint64_t TensorMap::get(Field field, unsigned index) const {
  const std::uint64_t bits = read(placeOf(field, index));
  if (field != Field::Stride) return countsFromOne(field) ? bits + 1 : bits;
  return (read({kHighStrideBits + 4 * index, 4}) << 32 | bits) * kChunkBytes;
}

void TensorMap::set(Field field, unsigned index, std::uint64_t value) {
  if (field == Field::Stride) value /= kChunkBytes;
  write(placeOf(field, index), countsFromOne(field) ? value - 1 : value);
  if (field == Field::Stride) write({kHighStrideBits + 4 * index, 4}, value >> 32);
}

void TensorMap::setType(ElementType type) {
  if (type == ElementType::TF32 || type == ElementType::TF32Ftz) {
    set(Field::RoundsToTf32, 1);
    type = type == ElementType::TF32 ? ElementType::F32 : ElementType::F32Ftz;
  }
  set(Field::Type, static_cast<unsigned>(type));
}

unsigned TensorMap::unitBytes() const {
  return isInterleaved() ? 8U << get(Field::Interleave) : bytesOf(type());
}

TensorMap::Bits TensorMap::placeOfCorner(unsigned side, unsigned spatial) const {
  return {kCornerBits + 16 * side + spatial * cornerBits(), cornerBits()};
}

int TensorMap::corner(unsigned side, unsigned spatial) const {
  const int sign = 1 << (cornerBits() - 1);
  return (static_cast<int>(read(placeOfCorner(side, spatial))) ^ sign) - sign;
}

void TensorMap::setCorners(unsigned spatial, int lower, int upper) {
  write(placeOfCorner(0, spatial), lower);
  write(placeOfCorner(1, spatial), upper);
}

std::string_view TensorMap::flaw() const {
  if (rank() > kMaxRank) return "its rank is above 5";
  if (type() > ElementType::BF16) return "its element type is unknown";
  if (get(Field::Interleave) > 2) return "its interleaving is unknown";
  if (rank() < 3 && (isInterleaved() || get(Field::IsIm2col) != 0)) {
    return "an interleaved or im2col tensor needs at least 3 dimensions";
  }
  if (innerBytes() % kChunkBytes != 0) return "a row of its box is not a multiple of 16 bytes";
  if (!isInterleaved() && get(Field::Swizzle) != 0 && innerBytes() > swizzleSpan()) {
    return "a row of its box is wider than its swizzle";
  }
  if (get(Field::FillsWithNan) != 0 && !isFloat(type())) return "it fills integers with NaN";
  const bool isSingle = type() == ElementType::F32 || type() == ElementType::F32Ftz;
  if (get(Field::RoundsToTf32) != 0 && !isSingle) return "it rounds another type than f32 to tf32";
  return {};
}

}  // namespace ocelot::tensor
