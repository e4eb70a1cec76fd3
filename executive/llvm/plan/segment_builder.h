#pragma once

#include <functional>
#include <span>

#include "executive/llvm/plan/facts.h"

namespace ocelot::jit {

// How many of the first steps make one segment, compiled or not.
std::size_t lengthOfSegment(const Facts& facts, std::span<const Step> steps);

// Turns compiled steps into nodes, and writes those of their results that `isLive` afterwards.
// One, or a hopeful one and then one that always serves.
std::vector<Segment> buildSegments(const Facts& facts, emulated::BlockIndex block,
                                   std::span<const Step> steps,
                                   const std::function<bool(Value)>& isLive);

}  // namespace ocelot::jit
