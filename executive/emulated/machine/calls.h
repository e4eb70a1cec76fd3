// The call stack.
#pragma once

#include "executive/emulated/machine/lanes.h"

namespace ocelot::emulated {

const Op* runCall(const Op* op, Warp& warp, std::byte* registers);
const Op* runReturn(const Op* op, Warp& warp, std::byte* registers);

// Gives a frame its function's constants and its share of local memory.
void setUpFrame(Warp& warp, Frame& frame, const DecodedFunction& function, std::uint32_t localBase);
// For `alloca`: gives the offset of the new room.
std::uint32_t growFrame(const Lanes& lanes, std::uint64_t size, std::uint64_t alignment);
// `saved` is a row, with the top of each active lane's stack.
void saveStack(const Lanes& lanes, std::uint32_t* saved);
void restoreStack(const Lanes& lanes, const std::uint32_t* saved);

}  // namespace ocelot::emulated
