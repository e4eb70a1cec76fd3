// The video instructions on one lane. The H100 has none of the scalar ones: ptxas expands them, and
// where its code departs from the manual, these follow the code.
#pragma once

#include <array>
#include <cstdint>

namespace ocelot::semantics {

// clang-format off
enum class VideoOperation : std::uint8_t {
  Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual,
  Add, Subtract, Average, AbsoluteDifference, Minimum, Maximum, ShiftLeft, ShiftRight,
  None,
};
// clang-format on

// A byte, a half or the whole of a word, and how it is extended.
struct VideoPart {
  bool isSigned = false;
  unsigned bits = 32, index = 0;
};

struct ScalarVideo {
  VideoOperation operation = VideoOperation::None;
  VideoOperation secondary = VideoOperation::None;  // With c.
  VideoPart result, left, right;
  bool saturates = false;
  bool wraps = false;  // A shift's amount; otherwise it is clamped.

  std::uint32_t operator()(std::uint32_t a, std::uint32_t b, std::uint32_t c) const;
};

struct VideoMultiplyAdd {
  VideoPart left, right;
  bool negatesProduct = false, negatesAddend = false, addsOne = false, saturates = false;
  unsigned shift = 0;

  std::uint32_t operator()(std::uint32_t a, std::uint32_t b, std::uint32_t c) const;
};

// Two halves or four bytes. The parts of the sources are those of b:a.
struct SimdVideo {
  VideoOperation operation = VideoOperation::None;
  unsigned count = 0;
  std::array<VideoPart, 4> left, right;
  unsigned written = 0;  // A bit for each element.
  bool isSigned = false, saturates = false, accumulates = false;

  std::uint32_t operator()(std::uint32_t a, std::uint32_t b, std::uint32_t c) const;
};

}  // namespace ocelot::semantics
