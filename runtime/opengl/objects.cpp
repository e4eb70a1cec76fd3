#include "runtime/opengl/objects.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtime/call.h"
#include "runtime/textures/array.h"

namespace ocelot::runtime::opengl {
namespace {

struct TextureTarget {
  GLenum target, binding;
  unsigned arrayFlags;
  bool hasDepth;
};

constexpr TextureTarget kTextureTargets[] = {
    {GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D, 0, false},
    {GL_TEXTURE_RECTANGLE, GL_TEXTURE_BINDING_RECTANGLE, 0, false},
    {GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP, CUDA_ARRAY3D_CUBEMAP, false},
    {GL_TEXTURE_3D, GL_TEXTURE_BINDING_3D, 0, true},
    {GL_TEXTURE_2D_ARRAY, GL_TEXTURE_BINDING_2D_ARRAY, CUDA_ARRAY3D_LAYERED, true}};

void expect(bool condition, const GlObject& object, std::string_view otherwise,
            CUresult status = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) fail(status, fmt::format("{}: {} {}", thisCall().name, object.text(), otherwise));
}

const TextureTarget& textureTargetOf(const GlObject& object) {
  const auto* const found =
      std::ranges::find(kTextureTargets, object.target, &TextureTarget::target);
  expect(found != std::end(kTextureTargets), object,
         fmt::format("is given the target {:#x}, which CUDA cannot register", object.target));
  return *found;
}

// OpenGL treats each face of a cube as an image of its own.
unsigned facesOf(GLenum target) { return target == GL_TEXTURE_CUBE_MAP ? texture::kCubeFaces : 1; }
GLenum faceOf(GLenum target, unsigned face) {
  return target == GL_TEXTURE_CUBE_MAP ? GL_TEXTURE_CUBE_MAP_POSITIVE_X + face : target;
}

struct Picture {
  texture::Size size;
  GLenum format;

  bool operator==(const Picture&) const = default;
};

Picture pictureOf(const Gl& gl, GLenum face, unsigned level) {
  const auto get = [&](GLenum name) {
    GLint value = 0;
    gl.GetTexLevelParameteriv(face, static_cast<GLint>(level), name, &value);
    return static_cast<std::uint32_t>(value);
  };
  return {{get(GL_TEXTURE_WIDTH), get(GL_TEXTURE_HEIGHT), get(GL_TEXTURE_DEPTH)},
          get(GL_TEXTURE_INTERNAL_FORMAT)};
}

// Those from the first on that have the first's format and the size that follows from its own.
unsigned countLevels(const Gl& gl, GLenum target, Picture expected) {
  const std::size_t shrinking = target == GL_TEXTURE_3D ? 3 : 2;
  const std::span sides = std::span(expected.size).first(shrinking);
  const unsigned most =
      target == GL_TEXTURE_RECTANGLE ? 1 : std::bit_width(std::ranges::max(sides));
  for (unsigned level = 0; level < most; ++level) {
    for (unsigned face = 0; face < facesOf(target); ++face) {
      if (pictureOf(gl, faceOf(target, face), level) != expected) return level;
    }
    for (std::uint32_t& side : sides) side = std::max(side / 2, 1U);
  }
  return most;
}

Layout layOut(const GlObject& object, const Picture& first, std::size_t depth, unsigned arrayFlags,
              unsigned levels) {
  expect(first.size[0] != 0 && first.size[1] != 0, object, "has no storage yet");
  expect(levels != 0, object, "has faces of different sizes or formats");
  Layout layout{.format = findPixelFormat(first.format)};
  expect(layout.format != nullptr, object,
         fmt::format("has the format {:#x}, which CUDA cannot register: it takes one, two or four "
                     "channels of 8, 16 or 32 bits, such as GL_RGBA8",
                     first.format));
  const auto [format, channels] = layout.format->array;
  layout.description = {first.size[0], first.size[1], depth, format, channels, arrayFlags};
  layout.image = imageWithoutMemory(layout.description, levels);
  layout.bytes = layout.image.level(levels).offset;
  return layout;
}

Layout describeTexture(Gl& gl, const GlObject& object) {
  const TextureTarget& kind = textureTargetOf(object);
  expect(gl.bind(gl.BindTexture, kind.target, kind.binding, object.name), object,
         "was made for another target");
  const Picture first = pictureOf(gl, faceOf(kind.target, 0), 0);
  const unsigned faces = facesOf(kind.target), depth = kind.hasDepth ? first.size[2] : 0;
  return layOut(object, first, faces > 1 ? faces : depth, kind.arrayFlags,
                countLevels(gl, kind.target, first));
}

Layout describeRenderbuffer(Gl& gl, const GlObject& object) {
  gl.bind(gl.BindRenderbuffer, GL_RENDERBUFFER, GL_RENDERBUFFER_BINDING, object.name);
  const auto get = [&](GLenum name) {
    GLint value = 0;
    gl.GetRenderbufferParameteriv(GL_RENDERBUFFER, name, &value);
    return static_cast<std::uint32_t>(value);
  };
  expect(get(GL_RENDERBUFFER_SAMPLES) == 0, object, "is multisampled");
  const Picture picture{{get(GL_RENDERBUFFER_WIDTH), get(GL_RENDERBUFFER_HEIGHT), 1},
                        get(GL_RENDERBUFFER_INTERNAL_FORMAT)};
  return layOut(object, picture, 0, 0, 1);
}

Layout describeBuffer(Gl& gl, const GlObject& object) {
  gl.bind(gl.BindBuffer, GL_ARRAY_BUFFER, GL_ARRAY_BUFFER_BINDING, object.name);
  const auto get = [&](GLenum name) {
    GLint value = 0;
    gl.GetBufferParameteriv(GL_ARRAY_BUFFER, name, &value);
    return value;
  };
  GLint64 size = get(GL_BUFFER_SIZE);
  if (gl.hasVersion(3, 2)) gl.GetBufferParameteri64v(GL_ARRAY_BUFFER, GL_BUFFER_SIZE, &size);
  expect(size > 0, object, "has no storage yet");
  expect(get(GL_BUFFER_MAPPED) == GL_FALSE ||
             (gl.hasVersion(3, 0) && (get(GL_BUFFER_ACCESS_FLAGS) & GL_MAP_PERSISTENT_BIT) != 0),
         object, "is mapped by OpenGL", CUDA_ERROR_ALREADY_MAPPED);
  return {.bytes = static_cast<std::uint64_t>(size)};
}

void transferBuffer(Gl& gl, GLsizeiptr size, std::byte* bytes, Direction direction) {
  if (direction == Direction::FromGl) return gl.GetBufferSubData(GL_ARRAY_BUFFER, 0, size, bytes);
  if (!gl.hasVersion(3, 1)) return gl.BufferSubData(GL_ARRAY_BUFFER, 0, size, bytes);
  // Immutable storage can be written only from another buffer.
  gl.bind(gl.BindBuffer, GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING,
          gl.scratch(gl.GenBuffers, gl.DeleteBuffers));
  gl.BufferData(GL_COPY_READ_BUFFER, size, bytes, GL_STREAM_COPY);
  gl.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_ARRAY_BUFFER, 0, 0, size);
}

void transferLevel(const Gl& gl, GLenum target, const Layout& layout, GLint index, std::byte* bytes,
                   Direction direction) {
  const texture::Level level = layout.image.level(index);
  const auto width = static_cast<GLsizei>(level.size[0]);
  const auto height = static_cast<GLsizei>(level.size[1]);
  const auto depth = static_cast<GLsizei>(level.size[2] * layout.image.layers);
  const GLenum channels = layout.format->layout, type = layout.format->type;
  gl.PixelStorei(direction == Direction::FromGl ? GL_PACK_ROW_LENGTH : GL_UNPACK_ROW_LENGTH,
                 static_cast<GLint>(level.pitch / layout.image.format.bytes()));
  for (unsigned face = 0; face < facesOf(target); ++face) {
    std::byte* const texels = bytes + level.offset + face * level.slicePitch;
    if (direction == Direction::FromGl) {
      gl.GetTexImage(faceOf(target, face), index, channels, type, texels);
    } else if (target == GL_TEXTURE_3D || target == GL_TEXTURE_2D_ARRAY) {
      gl.TexSubImage3D(target, index, 0, 0, 0, width, height, depth, channels, type, texels);
    } else {
      gl.TexSubImage2D(faceOf(target, face), index, 0, 0, width, height, channels, type, texels);
    }
  }
}

// A renderbuffer can be reached only as part of a framebuffer, so a texture stands in between.
void transferRenderbuffer(Gl& gl, GLuint name, const Layout& layout, std::byte* bytes,
                          Direction direction) {
  const auto width = static_cast<GLsizei>(layout.image.size[0]);
  const auto height = static_cast<GLsizei>(layout.image.size[1]);
  const GLuint between = gl.scratch(gl.GenTextures, gl.DeleteTextures);
  gl.bind(gl.BindTexture, GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D, between);
  gl.TexImage2D(GL_TEXTURE_2D, 0, static_cast<GLint>(layout.format->internal), width, height, 0,
                layout.format->layout, layout.format->type, nullptr);

  const auto framebuffer = [&] { return gl.scratch(gl.GenFramebuffers, gl.DeleteFramebuffers); };
  gl.bind(gl.BindFramebuffer, GL_READ_FRAMEBUFFER, GL_READ_FRAMEBUFFER_BINDING, framebuffer());
  gl.bind(gl.BindFramebuffer, GL_DRAW_FRAMEBUFFER, GL_DRAW_FRAMEBUFFER_BINDING, framebuffer());
  const bool reads = direction == Direction::FromGl;
  gl.FramebufferRenderbuffer(reads ? GL_READ_FRAMEBUFFER : GL_DRAW_FRAMEBUFFER,
                             GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
  gl.FramebufferTexture2D(reads ? GL_DRAW_FRAMEBUFFER : GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                          GL_TEXTURE_2D, between, 0);
  gl.disable(GL_SCISSOR_TEST);
  gl.disable(GL_RASTERIZER_DISCARD);

  if (!reads) transferLevel(gl, GL_TEXTURE_2D, layout, 0, bytes, direction);
  gl.BlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
  if (reads) transferLevel(gl, GL_TEXTURE_2D, layout, 0, bytes, direction);
}

}  // namespace

bool GlObject::existsIn(const Gl& gl) const {
  const auto isImage = target == GL_RENDERBUFFER ? gl.IsRenderbuffer : gl.IsTexture;
  return (isBuffer() ? gl.IsBuffer : isImage)(name) != GL_FALSE;
}

std::string GlObject::text() const {
  const char* const image = target == GL_RENDERBUFFER ? "renderbuffer" : "texture";
  return fmt::format("OpenGL {} {}", isBuffer() ? "buffer" : image, name);
}

bool Layout::sameAs(const Layout& other) const {
  return bytes == other.bytes && format == other.format && image.size == other.image.size &&
         image.layers == other.image.layers && image.levels == other.image.levels;
}

Layout bindAndDescribe(Gl& gl, const GlObject& object) {
  if (object.target == GL_RENDERBUFFER && !gl.hasVersion(3, 0)) {
    failUnsupported("a renderbuffer before OpenGL 3.0");
  }
  expect(object.existsIn(gl), object, "does not exist in the current OpenGL context",
         CUDA_ERROR_INVALID_HANDLE);
  if (object.isBuffer()) return describeBuffer(gl, object);
  return object.target == GL_RENDERBUFFER ? describeRenderbuffer(gl, object)
                                          : describeTexture(gl, object);
}

void transferContents(Gl& gl, const GlObject& object, const Layout& layout, std::byte* bytes,
                      Direction direction) {
  if (object.isBuffer()) {
    return transferBuffer(gl, static_cast<GLsizeiptr>(layout.bytes), bytes, direction);
  }
  gl.usePlainPixels();
  if (object.target == GL_RENDERBUFFER) {
    return transferRenderbuffer(gl, object.name, layout, bytes, direction);
  }
  for (std::uint32_t level = 0; level < layout.image.levels; ++level) {
    transferLevel(gl, object.target, layout, static_cast<GLint>(level), bytes, direction);
  }
}

}  // namespace ocelot::runtime::opengl
