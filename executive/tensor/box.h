// Which bytes of a tensor one copy moves, and where they lie in shared memory.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "executive/tensor/tensor_map.h"

namespace ocelot::tensor {

// What the instruction says.
struct BoxRequest {
  unsigned rank = 0;
  bool isIm2col = false;
  bool isStore = false;
  std::array<std::int32_t, kMaxRank> start{};
  std::array<std::uint16_t, kMaxRank - 2> filterOffsets{};
};

// Why the hardware calls this copy an illegal instruction; empty if it does not.
std::string_view objectionTo(const TensorMap& map, const BoxRequest& request);

// The bytes from `begin` to `end` of a row are in the tensor, and the first lies at `address`.
struct Row {
  std::uint64_t address = 0;
  std::uint32_t begin = 0, end = 0;
};

// Walks the rows of a box in the order in which shared memory holds them. A row is the box's extent
// in the first dimension, or one slice of an interleaved tensor.
class BoxWalk {
 public:
  // There must be no objection to the request.
  BoxWalk(const TensorMap& map, const BoxRequest& request);

  std::uint64_t rowCount() const { return rowCount_; }
  std::uint32_t rowBytes() const { return rowBytes_; }
  // From one row to the next in shared memory. A row narrower than its swizzle leaves a gap.
  std::uint32_t pitch() const { return pitch_; }
  Row next();

 private:
  // After each row, the first axis steps on. One that reaches `stop` restarts, and the next steps.
  struct Axis {
    std::int64_t position, restart, stop, step, offset;
    std::uint64_t size, stride;
  };
  void planTiled(const TensorMap& map);
  void planIm2col(const TensorMap& map, const BoxRequest& request);
  void clipRows(const Axis& inner);

  std::array<Axis, kMaxRank> axes_{};
  unsigned firstAxis_, rank_;
  Row base_;
  std::uint64_t rowCount_ = 1;
  std::uint32_t rowBytes_, pitch_;
};

// Where a swizzle with this span puts the byte at a shared address.
constexpr std::uint32_t swizzled(std::uint32_t address, std::uint32_t span) {
  return address ^ (address >> 3 & (span - kChunkBytes));
}

}  // namespace ocelot::tensor
