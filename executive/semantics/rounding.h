#pragma once

#include <cstdint>

namespace ocelot::semantics {

// In the order of x86's rounding control.
enum class Rounding : std::uint8_t { Nearest, Down, Up, Zero };

}  // namespace ocelot::semantics
