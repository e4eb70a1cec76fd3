// The attributes that streams, launches and kernel nodes have in common.
#pragma once

#include "runtime/api.h"

namespace ocelot::runtime {

inline constexpr int kLeastPriority = 0, kGreatestPriority = -5;

CUlaunchAttributeValue defaultAttribute(CUlaunchAttributeID which);

// Refuses a value that a GPU would refuse, though as a hint it changes nothing on a CPU.
void requireValidHint(CUlaunchAttributeID which, const CUlaunchAttributeValue& value);

}  // namespace ocelot::runtime
