// Which of the configured devices a process sees. `slot` is a device's place among all of them.
#pragma once

#include <string_view>
#include <vector>

#include "runtime/api.h"

namespace ocelot::runtime {

CUuuid uuidOf(unsigned slot);

// The slots that a value of CUDA_VISIBLE_DEVICES names, up to its first invalid entry. Fails if it
// names one twice.
std::vector<unsigned> visibleSlots(std::string_view list, unsigned slots);

}  // namespace ocelot::runtime
