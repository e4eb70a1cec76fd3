#pragma once

#include <string_view>

namespace ocelot::jit {

// What clang made of lane_functions.cpp.
std::string_view laneFunctionBitcode();

}  // namespace ocelot::jit
