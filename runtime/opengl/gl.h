// The application's OpenGL, which is found at run time and never linked.
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <GL/glext.h>

#include <functional>
#include <vector>

namespace ocelot::runtime::opengl {

// The functions of the context that is current in the calling thread, for the length of one API
// call. What is changed through bind(), disable() and usePlainPixels() is restored at the end.
class Gl {
 public:
  // Fails unless a context of desktop OpenGL is current.
  Gl();
  Gl(const Gl&) = delete;
  ~Gl();

  static bool isCurrent();

#define OCELOT_GL_FUNCTION(name) decltype(&gl##name) name = nullptr;
#include "runtime/opengl/functions.def"
#undef OCELOT_GL_FUNCTION

  bool hasVersion(int major, int minor) const { return version_ >= major * 10 + minor; }
  GLint integer(GLenum name) const;

  // False if OpenGL refuses, as it does for a texture of another target.
  bool bind(void (*binder)(GLenum, GLuint), GLenum target, GLenum binding, GLuint name);
  // A new object, which is deleted at the end.
  GLuint scratch(void (*generate)(GLsizei, GLuint*), void (*remove)(GLsizei, const GLuint*));
  void disable(GLenum capability);
  // Pixels then move between images and host memory unchanged, in rows of any length.
  void usePlainPixels();

 private:
  bool hasFixedPipeline() const;

  int version_ = 0;
  std::vector<std::function<void()>> undo_;
};

}  // namespace ocelot::runtime::opengl
