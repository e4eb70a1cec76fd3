// Handlers that decide which op runs next, and those that call an effect.
#pragma once

#include "executive/emulated/lowering/step.h"

namespace ocelot::emulated {

// A branch's target is `immediate` ops away. Its `preserve` is xor-ed onto the condition.
enum class Direction : std::uint8_t { Forward, Backward, BackwardPolling };
Handler jumpHandler(Direction direction);
Handler branchHandler(Direction direction);

const Op* runIndexedBranch(const Op* op, Warp& warp, std::byte* registers);
// Where lanes that fall through may find others waiting.
const Op* runJoin(const Op* op, Warp& warp, std::byte* registers);
const Op* runExit(const Op* op, Warp& warp, std::byte* registers);
const Op* runExitIf(const Op* op, Warp& warp, std::byte* registers);
const Op* runBarrier(const Op* op, Warp& warp, std::byte* registers);
const Op* runWatchedBarrier(const Op* op, Warp& warp, std::byte* registers);
const Op* runEndOfPrologue(const Op* op, Warp& warp, std::byte* registers);

const Op* runEffect(const Op* op, Warp& warp, std::byte* registers);
// Runs the effect for one lane, which reads and writes scalars.
const Op* runScalarEffect(const Op* op, Warp& warp, std::byte* registers);

// The op's immediate is the value for MXCSR.
const Op* runSetFloatMode(const Op* op, Warp& warp, std::byte* registers);
std::uint32_t controlWordFor(FloatMode mode);

}  // namespace ocelot::emulated
