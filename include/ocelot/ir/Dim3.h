// Part of the original GPU Ocelot's interface. See docs/plugins.md.
#pragma once

#include <cstddef>

namespace ir {

struct Dim3 {
  Dim3(int xSize = 1, int ySize = 1, int zSize = 1) : x(xSize), y(ySize), z(zSize) {}
  std::size_t size() const { return static_cast<std::size_t>(x) * y * z; }

  int x, y, z;
};

}  // namespace ir
