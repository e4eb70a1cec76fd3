// The usual texture reads, for a whole warp at once. texture::Reader does all reads, one at a time,
// and a test holds the two equal.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "executive/texture/descriptor.h"

namespace ocelot::emulated {

using TexelRows = std::array<std::array<std::uint32_t, kWarpSize>, 4>;

// A read with no offsets, level or gradients. Every pointer is a whole row, or null if the
// instruction has no such operand. Idle lanes may hold anything.
struct RowRequest {
  const texture::Descriptor& texture;
  std::span<const std::byte> bytes;  // All the valid memory from the image's address on.
  std::array<const float*, 3> point{};
  const std::uint32_t* layer = nullptr;
  const std::uint32_t* index = nullptr;  // Instead of a point, for a buffer.
};

// Sets the row of each channel that the format has, or returns false if this is not a usual read.
bool readRows(const RowRequest& request, TexelRows& channels);

}  // namespace ocelot::emulated
