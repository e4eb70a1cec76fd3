// What a checkpoint says. docs/checkpoint-format.md describes how that is stored.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ocelot/trace/launch_recorder.h"

namespace ocelot::checkpoint {

// Where a block of content starts in its file.
using Position = std::uint64_t;
inline constexpr Position kZeros = 0;  // Stands for any number of zero bytes.

inline constexpr std::uint64_t kMostPieceBytes = std::uint64_t{64} << 10;

// Some bytes of a buffer. Each of the two blocks holds those of all the ranges.
struct Piece {
  std::vector<MemoryRange> ranges;
  Position before = kZeros, after = kZeros;

  std::uint64_t size() const {
    std::uint64_t total = 0;
    for (const MemoryRange& range : ranges) total += range.size;
    return total;
  }
};

struct Buffer : BufferInfo {
  std::vector<Piece> pieces;  // In order.
};

// Content that may be too long for one block.
struct Blob {
  std::uint64_t size = 0;
  std::vector<Position> blocks;

  auto operator<=>(const Blob&) const = default;
};

struct Origin {
  std::string application, device;
  std::uint64_t launch = 0;  // Its number in the process.
  std::uint32_t workers = 0;
  std::uint64_t seed = 0;
};

struct Checkpoint {
  Origin origin;
  LaunchSetup setup;
  Blob texts, symbols;  // Encoded lists of ProgramText and ProgramSymbol.
  std::vector<Buffer> buffers;
  LaunchOutcome outcome;
};

}  // namespace ocelot::checkpoint
