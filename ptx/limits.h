// Input past these limits is refused. docs/ptx.md lists them for users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ocelot::ptx {

inline constexpr std::uint64_t kMostTextBytes = std::uint64_t{1} << 30;
inline constexpr std::uint64_t kMostUnpackedBytes = std::uint64_t{4} << 30;  // From one file.
inline constexpr std::uint64_t kMostVariableBytes = std::uint64_t{1} << 48;
inline constexpr std::uint32_t kMostLocalBytes = 512 << 10;  // Of one thread, as on a GPU.
// Memory for what a text only implies: gaps in initial values, and the variables of `name<N>`.
inline constexpr std::uint64_t kMostImpliedBytes = std::uint64_t{64} << 20;
inline constexpr std::size_t kDeepestBlock = 1000;
inline constexpr unsigned kDeepestExpression = 200;
inline constexpr unsigned kDeepestType = 1000;  // In debug information.
inline constexpr std::size_t kMostDimensions = 32;

}  // namespace ocelot::ptx
