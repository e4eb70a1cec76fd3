// Tensor cores work on "cores": eight lines of sixteen bytes, where a line is part of a row of A or
// of a column of B. One register of a warp holds one core, four lanes to a line.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace ocelot::matrix {

using Word = std::uint32_t;

inline constexpr unsigned kLines = 8;
inline constexpr unsigned kLineBytes = 16;
inline constexpr unsigned kLineWords = kLineBytes / sizeof(Word);
inline constexpr unsigned kCoreWords = kLines * kLineWords;

struct alignas(64) Core : std::array<Word, kCoreWords> {};

// Where the lines of a core are in memory.
using Lines = std::array<std::byte*, kLines>;

template <class Vector>
Vector loadVector(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

// Not memcpy: GCC would merge a loop of those into one copy, through memory and in smaller pieces.
template <class Vector>
void storeVector(void* to, const Vector& vector) {
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Vector value;
  };
  static_cast<Unaligned*>(to)->value = vector;
}

inline Lines linesOf(const Word* core) {
  Lines lines;
  for (unsigned i = 0; i < kLines; ++i) {
    lines[i] = reinterpret_cast<std::byte*>(const_cast<Word*>(core + i * kLineWords));
  }
  return lines;
}

// Copies a core. If `transposes`, it is taken as 8 x 8 elements of 16 bits.
[[gnu::always_inline]] inline void copyCore(const Lines& to, const Lines& from, bool transposes) {
  using Line [[gnu::vector_size(kLineBytes)]] = std::uint16_t;
  Line lines[kLines];
  for (unsigned i = 0; i < kLines; ++i) lines[i] = loadVector<Line>(from[i]);
  if (transposes) {
    // Each perfect shuffle rotates the six bits of an element's index by one.
    for (int round = 0; round < 3; ++round) {
      Line shuffled[kLines];
      for (unsigned i = 0; i < kLines / 2; ++i) {
        const Line x = lines[i], y = lines[i + kLines / 2];
        shuffled[2 * i] = __builtin_shufflevector(x, y, 0, 8, 1, 9, 2, 10, 3, 11);
        shuffled[2 * i + 1] = __builtin_shufflevector(x, y, 4, 12, 5, 13, 6, 14, 7, 15);
      }
      for (unsigned i = 0; i < kLines; ++i) lines[i] = shuffled[i];
    }
  }
  for (unsigned i = 0; i < kLines; ++i) storeVector(to[i], lines[i]);
}

}  // namespace ocelot::matrix
