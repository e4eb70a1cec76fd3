// The H100 that the device stands for.
#pragma once

#include <cstdint>

namespace ocelot::executive {

inline constexpr std::uint32_t kMultiprocessors = 132;

// What one multiprocessor holds at once.
inline constexpr std::uint32_t kBlocksPerMultiprocessor = 32;
inline constexpr std::uint32_t kThreadsPerMultiprocessor = 2048;
inline constexpr std::uint32_t kSharedBytesPerMultiprocessor = 228 << 10;

inline constexpr std::uint32_t kMostSharedBytes = 227 << 10;  // Of one block.
inline constexpr std::uint32_t kSharedGranule = 128;  // A block's share is a multiple of this.

}  // namespace ocelot::executive
