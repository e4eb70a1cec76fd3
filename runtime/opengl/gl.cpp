#include "runtime/opengl/gl.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <string_view>

#include "runtime/call.h"

namespace ocelot::runtime::opengl {
namespace {

using LookUp = void* (*)(const char*);

struct WindowSystem {
  const char *library, *currentContext, *lookUp;
};

// A null library stands for the process's global symbols, where a wrapper such as VirtualGL is.
constexpr WindowSystem kWindowSystems[] = {
    {nullptr, "glXGetCurrentContext", "glXGetProcAddressARB"},
    {nullptr, "eglGetCurrentContext", "eglGetProcAddress"},
    {nullptr, "OSMesaGetCurrentContext", "OSMesaGetProcAddress"},
    {"libGLX.so.0", "glXGetCurrentContext", "glXGetProcAddressARB"},
    {"libGL.so.1", "glXGetCurrentContext", "glXGetProcAddressARB"},
    {"libEGL.so.1", "eglGetCurrentContext", "eglGetProcAddress"},
    {"libOSMesa.so.8", "OSMesaGetCurrentContext", "OSMesaGetProcAddress"}};

// Null unless the application has loaded one of them, and made a context current in this thread.
LookUp findLookUp() {
  for (const WindowSystem& system : kWindowSystems) {
    void* const library = dlopen(system.library, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    const auto context = reinterpret_cast<void* (*)()>(dlsym(library, system.currentContext));
    const auto lookUp = reinterpret_cast<LookUp>(dlsym(library, system.lookUp));
    const bool isCurrent = context != nullptr && lookUp != nullptr && context() != nullptr;
    dlclose(library);
    if (isCurrent) return lookUp;
  }
  return nullptr;
}

struct Setting {
  GLenum name;
  GLint plain;
};

constexpr Setting kStorageSettings[] = {
    {GL_PACK_ALIGNMENT, 1},    {GL_UNPACK_ALIGNMENT, 1},    {GL_PACK_SWAP_BYTES, 0},
    {GL_UNPACK_SWAP_BYTES, 0}, {GL_PACK_ROW_LENGTH, 0},     {GL_UNPACK_ROW_LENGTH, 0},
    {GL_PACK_IMAGE_HEIGHT, 0}, {GL_UNPACK_IMAGE_HEIGHT, 0}, {GL_PACK_SKIP_PIXELS, 0},
    {GL_PACK_SKIP_ROWS, 0},    {GL_PACK_SKIP_IMAGES, 0},    {GL_UNPACK_SKIP_PIXELS, 0},
    {GL_UNPACK_SKIP_ROWS, 0},  {GL_UNPACK_SKIP_IMAGES, 0}};

constexpr Setting kTransferSettings[] = {
    {GL_RED_SCALE, 1},   {GL_GREEN_SCALE, 1}, {GL_BLUE_SCALE, 1},
    {GL_ALPHA_SCALE, 1}, {GL_RED_BIAS, 0},    {GL_GREEN_BIAS, 0},
    {GL_BLUE_BIAS, 0},   {GL_ALPHA_BIAS, 0},  {GL_MAP_COLOR, 0}};

}  // namespace

Gl::Gl() {
  const LookUp lookUp = findLookUp();
  if (lookUp == nullptr) {
    fail(CUDA_ERROR_INVALID_GRAPHICS_CONTEXT,
         fmt::format("{}: no OpenGL context is current in this thread", thisCall().name));
  }
#define OCELOT_GL_FUNCTION(name) name = reinterpret_cast<decltype(name)>(lookUp("gl" #name));
#include "runtime/opengl/functions.def"
#undef OCELOT_GL_FUNCTION
  const auto* const text = reinterpret_cast<const char*>(GetString(GL_VERSION));
  const std::string_view version = text != nullptr ? text : "";
  if (version.starts_with("OpenGL ES")) failUnsupported("a context of OpenGL ES");
  require(version.size() >= 3, CUDA_ERROR_INVALID_GRAPHICS_CONTEXT);
  version_ = (version[0] - '0') * 10 + (version[2] - '0');
  if (!hasVersion(2, 1)) failUnsupported("OpenGL before version 2.1");
}

Gl::~Gl() {
  for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
}

bool Gl::isCurrent() { return findLookUp() != nullptr; }

GLint Gl::integer(GLenum name) const {
  GLint value = 0;
  GetIntegerv(name, &value);
  return value;
}

bool Gl::bind(void (*binder)(GLenum, GLuint), GLenum target, GLenum binding, GLuint name) {
  const auto bound = [&] { return static_cast<GLuint>(integer(binding)); };
  const GLuint before = bound();
  if (before == name) return true;
  binder(target, name);
  if (bound() != name) {
    GetError();  // The application did not cause it.
    return false;
  }
  undo_.emplace_back([=] { binder(target, before); });
  return true;
}

GLuint Gl::scratch(void (*generate)(GLsizei, GLuint*), void (*remove)(GLsizei, const GLuint*)) {
  GLuint name = 0;
  generate(1, &name);
  undo_.emplace_back([=] { remove(1, &name); });
  return name;
}

void Gl::disable(GLenum capability) {
  if (IsEnabled(capability) == GL_FALSE) return;
  // Each viewport has a scissor test of its own, and only the first is in the way.
  if (capability == GL_SCISSOR_TEST && hasVersion(4, 1)) {
    Disablei(capability, 0);
    undo_.emplace_back([=, this] { Enablei(capability, 0); });
  } else {
    Disable(capability);
    undo_.emplace_back([=, this] { Enable(capability); });
  }
}

void Gl::usePlainPixels() {
  bind(BindBuffer, GL_PIXEL_PACK_BUFFER, GL_PIXEL_PACK_BUFFER_BINDING, 0);
  bind(BindBuffer, GL_PIXEL_UNPACK_BUFFER, GL_PIXEL_UNPACK_BUFFER_BINDING, 0);
  for (const Setting& setting : kStorageSettings) {
    undo_.emplace_back(
        [this, setting, before = integer(setting.name)] { PixelStorei(setting.name, before); });
    PixelStorei(setting.name, setting.plain);
  }
  if (!hasFixedPipeline()) return;
  for (const Setting& setting : kTransferSettings) {
    GLfloat before = 0;
    GetFloatv(setting.name, &before);
    undo_.emplace_back([this, setting, before] { PixelTransferf(setting.name, before); });
    PixelTransferf(setting.name, static_cast<GLfloat>(setting.plain));
  }
}

// Version 3.1 has no profiles to ask about, and is taken for core.
bool Gl::hasFixedPipeline() const {
  if (!hasVersion(3, 0)) return true;
  if ((integer(GL_CONTEXT_FLAGS) & GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT) != 0) return false;
  if (!hasVersion(3, 2)) return !hasVersion(3, 1);
  return (integer(GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_COMPATIBILITY_PROFILE_BIT) != 0;
}

}  // namespace ocelot::runtime::opengl
