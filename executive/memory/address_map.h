// Where things lie in the generic address space. The arena is the same in every run.
//
//   kArenaBase  + 0 GB  shared memory window      + 16 GB  constant variables
//               + 4 GB  local memory window       + 20 GB  device memory (hidden from the host)
//               + 8 GB  kernel parameter window  + 124 GB  ranges that the application maps
//              + 12 GB  function addresses       + 192 GB  pinned and managed memory
//                                                + 256 GB  end
#pragma once

#include <cstdint>

#include "ocelot/trace/basics.h"

namespace ocelot::executive {

inline constexpr std::uint64_t kGigabyte = std::uint64_t{1} << 30;
inline constexpr std::uint64_t kWindowSize = 4 * kGigabyte;

inline constexpr Address kArenaBase = 0x5500'0000'0000;
inline constexpr Address kSharedWindow = kArenaBase;
inline constexpr Address kLocalWindow = kSharedWindow + kWindowSize;
inline constexpr Address kParameterWindow = kLocalWindow + kWindowSize;
inline constexpr Address kFunctionWindow = kParameterWindow + kWindowSize;
inline constexpr Address kConstantWindow = kFunctionWindow + kWindowSize;
inline constexpr Address kDeviceZone = kConstantWindow + kWindowSize;
inline constexpr Address kMappedZone = kArenaBase + 124 * kGigabyte;
inline constexpr Address kHostVisibleZone = kArenaBase + 192 * kGigabyte;
inline constexpr Address kArenaEnd = kArenaBase + 256 * kGigabyte;

constexpr bool inWindow(Address address, Address window) { return address - window < kWindowSize; }

// As on an H100, the first kilobyte of a block's shared memory belongs to the system.
inline constexpr std::uint32_t kReservedSharedBytes = 1024;

}  // namespace ocelot::executive
