// The H100 that the device stands for.
#pragma once

#include <cstdint>

namespace ocelot::executive {

inline constexpr std::uint32_t kMultiprocessors = 132;

}  // namespace ocelot::executive
