// The 128 bytes that describe a tensor to the copy engine, laid out as on an H100. A kernel can
// write any bits there, so a field may hold any value that fits.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ocelot::tensor {

inline constexpr unsigned kMaxRank = 5;
// Rows, strides and addresses are multiples of this, and swizzles move pieces of this size.
inline constexpr unsigned kChunkBytes = 16;

// Numbered as in tensormap.replace. In a map, the last two are F32 and F32Ftz with a flag.
// clang-format off
enum class ElementType : std::uint8_t {
  U8, U16, U32, S32, U64, S64, F16, F32, F32Ftz, F64, BF16, TF32, TF32Ftz,
};
// clang-format on

unsigned bytesOf(ElementType type);
inline bool isFloat(ElementType type) { return type >= ElementType::F16; }

enum class Field : std::uint8_t {
  Address,
  IsIm2col,
  LastDimension,  // The rank less one.
  Type,
  Interleave,  // 0 for none; else elements of the first dimension are slices of 8 << this bytes.
  Swizzle,     // 0 for none; else chunks are swizzled in spans of 16 << this bytes.
  FillsWithNan,
  RoundsToTf32,
  Promotion,  // A hint to the cache.
  Pixels,     // The rows of an im2col box.
  // One of these for each dimension.
  Size,
  Box,
  Step,
  Stride,  // In bytes. Index 0 is that of the second dimension.
};

class TensorMap {
 public:
  static constexpr std::uint32_t kBytes = 128;
  static constexpr std::uint32_t kAlignment = 64;

  static TensorMap load(const void* bytes);
  void store(void* bytes) const;

  std::uint64_t get(Field field, unsigned index = 0) const;
  // Bits that the field has no room for are dropped.
  void set(Field field, unsigned index, std::uint64_t value);
  void set(Field field, std::uint64_t value) { set(field, 0, value); }
  void setType(ElementType type);

  unsigned rank() const { return static_cast<unsigned>(get(Field::LastDimension)) + 1; }
  ElementType type() const { return static_cast<ElementType>(get(Field::Type)); }
  bool isInterleaved() const { return get(Field::Interleave) != 0; }
  // The bytes of a slice or an element: what the first dimension counts.
  unsigned unitBytes() const;
  unsigned swizzleSpan() const { return kChunkBytes << get(Field::Swizzle); }
  // The bytes of the box along the first dimension, if not interleaved.
  unsigned innerBytes() const { return static_cast<unsigned>(get(Field::Box)) * bytesOf(type()); }

  // An im2col map has rank - 2 spatial dimensions. The corners move the ends of each.
  unsigned spatialRank() const { return rank() - 2; }
  unsigned firstSpatial() const { return isInterleaved() ? 0 : 1; }
  unsigned cornerBits() const { return 16 / spatialRank(); }
  int lowerCorner(unsigned spatial) const { return corner(0, spatial); }
  int upperCorner(unsigned spatial) const { return corner(1, spatial); }
  void setCorners(unsigned spatial, int lower, int upper);

  // Why the fields make no sense together; empty if they do. Ask before using any derived value.
  std::string_view flaw() const;

 private:
  struct Bits {
    unsigned first, count;
  };
  static Bits placeOf(Field field, unsigned index);
  Bits placeOfCorner(unsigned side, unsigned spatial) const;
  std::uint64_t read(Bits bits) const;
  void write(Bits bits, std::uint64_t value);
  int corner(unsigned side, unsigned spatial) const;

  std::array<std::uint64_t, kBytes / 8> words_{};
};

}  // namespace ocelot::tensor
