#pragma once

#include <string_view>

namespace ocelot {

// With -rdc, nvcc names a static function or variable __nv_static_N_TAG_NAME; TAG has N characters.
// Gives the NAME, and any other name unchanged.
std::string_view withoutFileTag(std::string_view name);

}  // namespace ocelot
