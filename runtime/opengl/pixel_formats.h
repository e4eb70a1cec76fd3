#pragma once

#include "runtime/opengl/gl.h"
#include "runtime/textures/formats.h"

namespace ocelot::runtime::opengl {

// An internal format of OpenGL, what CUDA calls it, and how to transfer its bits as they are.
struct PixelFormat {
  GLenum internal;
  NamedFormat array;
  GLenum layout, type;
};

// Null unless CUDA can register an image of this format.
const PixelFormat* findPixelFormat(GLenum internal);

}  // namespace ocelot::runtime::opengl
