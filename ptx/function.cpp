#include "ptx/function.h"

#include <array>

namespace ocelot::ptx {

std::string_view nameOf(Linkage linkage) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"internal", "visible", "extern", "weak", "common"});
  return kNames[static_cast<std::size_t>(linkage)];
}

}  // namespace ocelot::ptx
