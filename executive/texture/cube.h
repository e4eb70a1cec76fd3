// The faces of a cubemap, in the order +x, -x, +y, -y, +z, -z.
#pragma once

#include "executive/texture/addressing.h"

namespace ocelot::texture {

// Where a direction meets the surface of the cube.
Vector projectOntoCube(const Vector& direction);
unsigned majorAxis(const Vector& onCube);

struct FacePoint {
  std::uint32_t face;
  double x, y;  // Normalised.
};
FacePoint facePointOf(const Vector& onCube);

struct FaceTexel {
  std::uint32_t face;
  std::int32_t x, y;
};
// For a texel that is one step beyond one edge of its face.
FaceTexel acrossEdge(const FaceTexel& texel, std::int32_t size);

}  // namespace ocelot::texture
