// Reads and writes the contents of OpenGL's buffers, textures and renderbuffers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "executive/texture/descriptor.h"
#include "runtime/opengl/pixel_formats.h"

namespace ocelot::runtime::opengl {

struct GlObject {
  GLenum target;  // GL_BUFFER, GL_RENDERBUFFER, or that of a texture.
  GLuint name;

  bool isBuffer() const { return target == GL_BUFFER; }
  bool existsIn(const Gl& gl) const;
  // "OpenGL buffer 3".
  std::string text() const;
};

// What an object holds, and where each part of it lies in device memory.
struct Layout {
  std::uint64_t bytes = 0;
  // For an image:
  const PixelFormat* format = nullptr;
  CUDA_ARRAY3D_DESCRIPTOR description{};
  texture::Image image;

  bool sameAs(const Layout& other) const;
};

enum class Direction : std::uint8_t { FromGl, ToGl };

// Binds the object. Fails, with the reason, unless it exists and CUDA can use it.
Layout bindAndDescribe(Gl& gl, const GlObject& object);
// Follows bindAndDescribe.
void transferContents(Gl& gl, const GlObject& object, const Layout& layout, std::byte* bytes,
                      Direction direction);

}  // namespace ocelot::runtime::opengl
