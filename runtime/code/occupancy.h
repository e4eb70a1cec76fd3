// How many blocks an H100 would hold at once. Registers never limit the answers.
#pragma once

#include <cstdint>

#include "runtime/code/function.h"

namespace ocelot::runtime {

std::uint32_t residentBlocksPerMultiprocessor(Function& function, std::uint64_t threads,
                                              std::uint64_t dynamicSharedBytes);
std::uint32_t residentBlocks(Function& function, std::uint64_t threads,
                             std::uint64_t dynamicSharedBytes);

// The most dynamic shared memory that lets this many blocks share a multiprocessor.
std::uint64_t availableSharedBytes(Function& function, std::uint32_t blocks, std::uint64_t threads);

}  // namespace ocelot::runtime
