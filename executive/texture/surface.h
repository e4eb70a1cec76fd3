#pragma once

#include <optional>

#include "executive/texture/descriptor.h"

namespace ocelot::texture {

// Coordinates that an instruction does not have are 0.
struct SurfaceAccess {
  std::uint32_t bytes;
  std::int64_t x = 0;  // In bytes, and a multiple of `bytes`.
  std::int32_t y = 0, z = 0;
  std::uint32_t layer = 0;
};

// Whether an instruction can reach a surface. If not, the GPU reads zeros and writes nothing.
bool canAccess(Geometry instruction, Geometry image);

// Nothing if the access is outside the surface and cannot be, or is not to be, clamped.
std::optional<Address> addressInSurface(const Image& image, const SurfaceAccess& access,
                                        bool clamps);

}  // namespace ocelot::texture
