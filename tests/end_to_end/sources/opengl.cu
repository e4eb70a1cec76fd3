// usage: opengl egl|glx core|compatibility|es|none CASE
// Each case prints what went wrong, and nothing else unless it says so.
#define GL_GLEXT_PROTOTYPES
#define CUDA_ENABLE_DEPRECATED
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>
#include <cudaGL.h>
#include <cuda_gl_interop.h>

#include <cstdio>
#include <string>
#include <vector>

using Bytes = std::vector<unsigned char>;
using Resource = cudaGraphicsResource_t;

static std::string subject;
static bool core;

#define EXPECT(condition) \
  ((condition) ? 0 : std::printf("line %d: %s %s\n", __LINE__, #condition, subject.c_str()))
#define RETURNS(status, call)                  \
  if (const int got = (call); got != (status)) \
  std::printf("line %d: %s gave %d %s\n", __LINE__, #call, got, subject.c_str())
#define OK(call) RETURNS(0, call)

static void openEgl(const std::string& profile) {
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  eglInitialize(display, nullptr, nullptr);
  eglBindAPI(profile == "es" ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
  const EGLint modern[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 2, EGL_NONE};
  EGLContext context =
      eglCreateContext(display, nullptr, nullptr, profile == "compatibility" ? nullptr : modern);
  EXPECT(eglMakeCurrent(display, nullptr, nullptr, context));
}

static void openGlx() {
  Display* display = XOpenDisplay(nullptr);
  int wanted[] = {GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, None}, count = 0;
  GLXFBConfig config = *glXChooseFBConfig(display, 0, wanted, &count);
  int size[] = {GLX_PBUFFER_WIDTH, 1, GLX_PBUFFER_HEIGHT, 1, None};
  GLXPbuffer surface = glXCreatePbuffer(display, config, size);
  GLXContext context = glXCreateNewContext(display, config, GLX_RGBA_TYPE, nullptr, True);
  EXPECT(glXMakeContextCurrent(display, surface, surface, context));
}

// Valid in every format: no NaN, no subnormal number.
static Bytes pattern(size_t size, unsigned seed) {
  Bytes bytes(size);
  for (auto& byte : bytes) byte = 0x10 + (seed = seed * 1103515245 + 12345) / 65536 % 0x50;
  return bytes;
}

static GLuint makeBuffer(const std::vector<int>& values, bool immutable = false) {
  GLuint buffer;
  glGenBuffers(1, &buffer);
  glBindBuffer(GL_ARRAY_BUFFER, buffer);
  if (immutable) {
    glBufferStorage(GL_ARRAY_BUFFER, values.size() * 4, values.data(), 0);
  } else {
    glBufferData(GL_ARRAY_BUFFER, values.size() * 4, values.data(), GL_DYNAMIC_DRAW);
  }
  return buffer;
}

static std::vector<int> boundValues(size_t count) {
  std::vector<int> values(count);
  glGetBufferSubData(GL_ARRAY_BUFFER, 0, count * 4, values.data());
  return values;
}

static GLuint makeTexture(GLenum target) {
  GLuint texture;
  glGenTextures(1, &texture);
  glBindTexture(target, texture);
  return texture;
}

static GLuint makeRenderbuffer(GLenum format, int width, int height, int samples = 0) {
  GLuint name, framebuffer;
  glGenRenderbuffers(1, &name);
  glBindRenderbuffer(GL_RENDERBUFFER, name);
  glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, format, width, height);
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
  return name;
}

static Resource registered(GLuint name, GLenum target = GL_BUFFER, unsigned flags = 0) {
  Resource resource = nullptr;
  OK(target == GL_BUFFER ? cudaGraphicsGLRegisterBuffer(&resource, name, flags)
                         : cudaGraphicsGLRegisterImage(&resource, name, target, flags));
  return resource;
}

static int* mapPointer(Resource resource, size_t bytes, cudaStream_t stream = nullptr) {
  void* pointer = nullptr;
  size_t size = 0;
  OK(cudaGraphicsMapResources(1, &resource, stream));  // Mapped here.
  OK(cudaGraphicsResourceGetMappedPointer(&pointer, &size, resource));
  EXPECT(size == bytes);
  return static_cast<int*>(pointer);
}

static cudaArray_t arrayOf(Resource resource, unsigned index = 0, unsigned level = 0) {
  cudaArray_t array = nullptr;
  OK(cudaGraphicsSubResourceGetMappedArray(&array, resource, index, level));
  return array;
}

// Expects the array to hold `before`, and writes `after`.
static void exchange(cudaArray_t array, cudaExtent extent, Bytes before, Bytes after) {
  Bytes seen(before.size());
  const size_t row = before.size() / extent.height / extent.depth;
  cudaMemcpy3DParms out{}, in{};
  out.srcArray = in.dstArray = array;
  out.extent = in.extent = extent;
  out.kind = in.kind = cudaMemcpyDefault;
  out.dstPtr = make_cudaPitchedPtr(seen.data(), row, row, extent.height);
  in.srcPtr = make_cudaPitchedPtr(after.data(), row, row, extent.height);
  OK(cudaMemcpy3D(&out));
  OK(cudaMemcpy3D(&in));
  EXPECT(seen == before);
}

__global__ void twice(int* values) { values[threadIdx.x] *= 2; }

__global__ void stripe(cudaSurfaceObject_t surface, int row) {
  surf2Dwrite(make_uchar4(threadIdx.x, row, 7, 255), surface, threadIdx.x * 4, row);
}

__global__ void sample(cudaTextureObject_t texture, float* result) {
  *result = tex2DLod<float>(texture, 0.5f, 0.5f, 1);
}

static void buffers() {
  for (const bool immutable : {false, true}) {
    for (const unsigned flags : {0, 1, 2}) {
      Resource resource = registered(makeBuffer({1, 2, 3}, immutable));
      OK(cudaGraphicsResourceSetMapFlags(resource, flags));
      cudaStream_t stream;
      OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
      int* const pointer = mapPointer(resource, 12, stream);
      twice<<<1, 2, 0, stream>>>(pointer);
      OK(cudaGraphicsUnmapResources(1, &resource, stream));
      EXPECT(boundValues(3) == std::vector({2, 4, 3}));
      OK(cudaStreamSynchronize(stream));
      OK(cudaStreamDestroy(stream));
      EXPECT(mapPointer(resource, 12) == pointer);
      twice<<<1, 3>>>(pointer);
      OK(cudaGraphicsUnregisterResource(resource));
      EXPECT(boundValues(3) == std::vector({4, 8, 6}));
    }
  }
  Resource resource = registered(makeBuffer({1}));
  for (const size_t count : {1, 1000, 5}) {
    const std::vector values(count, 21);
    glBufferData(GL_ARRAY_BUFFER, count * 4, values.data(), GL_STREAM_DRAW);
    twice<<<1, count>>>(mapPointer(resource, count * 4));
    OK(cudaGraphicsUnmapResources(1, &resource));
    EXPECT(boundValues(count) == std::vector(count, 42));
  }
}

static void formats() {
  struct Channels {
    int count;
    GLenum layout, integerLayout;
    std::vector<GLenum> formats;
  };
  // clang-format off
#define NUMBERS(b, f, i) GL_##b##16F##f, GL_##b##32F##f, GL_##b##8UI##i, GL_##b##16UI##i, \
                         GL_##b##32UI##i, GL_##b##8I##i, GL_##b##16I##i, GL_##b##32I##i
#define PLAIN(b) {GL_##b, GL_##b##8, GL_##b##16, NUMBERS(b, _ARB, _EXT)}
  std::vector<Channels> all{
      {1, GL_RED, GL_RED_INTEGER, {GL_RED, GL_R8, GL_R16, NUMBERS(R, , )}},
      {2, GL_RG, GL_RG_INTEGER, {GL_RG, GL_RG8, GL_RG16, NUMBERS(RG, , )}},
      {4, GL_RGBA, GL_RGBA_INTEGER, {GL_RGBA, GL_RGBA8, GL_RGBA16, NUMBERS(RGBA, , )}},
      {1, GL_ALPHA, GL_ALPHA_INTEGER, PLAIN(ALPHA)},
      {1, GL_RED, GL_RED_INTEGER, PLAIN(INTENSITY)},
      {1, GL_LUMINANCE, GL_LUMINANCE_INTEGER_EXT, PLAIN(LUMINANCE)},
      {2, GL_LUMINANCE_ALPHA, GL_LUMINANCE_ALPHA_INTEGER_EXT,
       {GL_LUMINANCE_ALPHA, GL_LUMINANCE8_ALPHA8, GL_LUMINANCE16_ALPHA16, NUMBERS(LUMINANCE_ALPHA, _ARB, _EXT)}}};
  const GLenum types[] = {GL_UNSIGNED_BYTE, GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_HALF_FLOAT, GL_FLOAT,
                          GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_UNSIGNED_INT, GL_BYTE, GL_SHORT, GL_INT};
  // clang-format on
  const int bits[] = {8, 8, 16, 16, 32, 8, 16, 32, 8, 16, 32};
  const char kinds[] = "uuuffuuusss";
  for (size_t group = 0; group < (core ? 3 : all.size()); ++group) {
    const Channels& channels = all[group];
    for (size_t i = 0; i < channels.formats.size(); ++i) {
      subject = "for format " + std::to_string(channels.formats[i]);
      const GLenum layout = i < 5 ? channels.layout : channels.integerLayout;
      const size_t size = 5 * 3 * channels.count * bits[i] / 8;
      const Bytes first = pattern(size, 1), second = pattern(size, 2), third = pattern(size, 3);
      Resource resource = registered(
          [&] {
            const GLuint name = makeTexture(GL_TEXTURE_2D);
            glTexImage2D(GL_TEXTURE_2D, 0, channels.formats[i], 5, 3, 0, layout, types[i],
                         first.data());
            return name;
          }(),
          GL_TEXTURE_2D);
      OK(cudaGraphicsMapResources(1, &resource));
      cudaChannelFormatDesc format{};
      OK(cudaGetChannelDesc(&format, arrayOf(resource)));
      EXPECT(format.x == bits[i] &&
             format.y + format.z + format.w == (channels.count - 1) * bits[i]);
      EXPECT("suf"[format.f] == kinds[i]);
      exchange(arrayOf(resource), {5, 3, 1}, first, second);
      OK(cudaGraphicsUnmapResources(1, &resource));
      Bytes seen(size);
      glGetTexImage(GL_TEXTURE_2D, 0, layout, types[i], seen.data());
      EXPECT(seen == second);
      if (group >= 3) continue;

      resource = registered(makeRenderbuffer(channels.formats[i], 5, 3), GL_RENDERBUFFER);
      OK(cudaGraphicsMapResources(1, &resource));
      OK(cudaMemcpy2DToArray(arrayOf(resource), 0, 0, first.data(), size / 3, size / 3, 3,
                             cudaMemcpyDefault));
      OK(cudaGraphicsUnmapResources(1, &resource));
      OK(cudaGraphicsMapResources(1, &resource));
      exchange(arrayOf(resource), {5, 3, 1}, first, third);
      OK(cudaGraphicsUnmapResources(1, &resource));
      glReadPixels(0, 0, 5, 3, layout, types[i], seen.data());
      EXPECT(seen == third);
    }
  }
}

static void targets() {
  for (const GLenum target : {GL_TEXTURE_2D, GL_TEXTURE_RECTANGLE, GL_TEXTURE_CUBE_MAP,
                              GL_TEXTURE_3D, GL_TEXTURE_2D_ARRAY}) {
    subject = "for target " + std::to_string(target);
    const bool cube = target == GL_TEXTURE_CUBE_MAP, volume = target == GL_TEXTURE_3D;
    const unsigned levels = target == GL_TEXTURE_RECTANGLE ? 1 : 3;
    const unsigned layers = cube ? 6 : target == GL_TEXTURE_2D_ARRAY ? 3 : 1;
    const GLuint name = makeTexture(target);
    if (volume || layers == 3) {
      glTexStorage3D(target, levels, GL_RG8, 9, 9, volume ? 5 : 3);
    } else {
      glTexStorage2D(target, levels, GL_RG8, 9, 9);
    }
    const auto extentOf = [&](unsigned level) {
      return cudaExtent{9U >> level, 9U >> level, volume ? 5U >> level : 1};
    };
    const auto bytesOf = [&](unsigned level) {
      return 2 * extentOf(level).width * extentOf(level).height * extentOf(level).depth;
    };
    for (unsigned level = 0; level < levels; ++level) {
      const cudaExtent extent = extentOf(level);
      const Bytes all = pattern(bytesOf(level) * layers, level);
      if (volume || layers > 1) {
        glTextureSubImage3D(name, level, 0, 0, 0, extent.width, extent.height,
                            extent.depth * layers, GL_RG, GL_UNSIGNED_BYTE, all.data());
      } else {
        glTextureSubImage2D(name, level, 0, 0, extent.width, extent.height, GL_RG, GL_UNSIGNED_BYTE,
                            all.data());
      }
    }
    Resource resource = registered(name, target);
    OK(cudaGraphicsMapResources(1, &resource));
    for (unsigned level = 0; level < levels; ++level) {
      const size_t size = bytesOf(level);
      const Bytes before = pattern(size * layers, level), after = pattern(size * layers, 9 + level);
      for (unsigned layer = 0; layer < layers; ++layer) {
        const auto part = [&](const Bytes& all) {
          return Bytes(&all[layer * size], all.data() + (layer + 1) * size);
        };
        exchange(arrayOf(resource, layer, level), extentOf(level), part(before), part(after));
      }
    }
    cudaArray_t array;
    RETURNS(cudaErrorInvalidValue,
            cudaGraphicsSubResourceGetMappedArray(&array, resource, layers, 0));
    RETURNS(cudaErrorInvalidValue,
            cudaGraphicsSubResourceGetMappedArray(&array, resource, 0, levels));
    OK(cudaGraphicsUnmapResources(1, &resource));
    for (unsigned level = 0; level < levels; ++level) {
      Bytes seen(bytesOf(level) * layers);
      glGetTextureImage(name, level, GL_RG, GL_UNSIGNED_BYTE, seen.size(), seen.data());
      EXPECT(seen == pattern(seen.size(), 9 + level));
    }
  }
}

// A kernel reads what OpenGL has filtered, and OpenGL shows what kernels have drawn.
static void objects() {
  const GLuint name = makeTexture(GL_TEXTURE_2D);
  const float texels[] = {1, 2, 3, 6};
  glTexImage2D(GL_TEXTURE_2D, 0, GL_R32F, 2, 2, 0, GL_RED, GL_FLOAT, texels);
  glGenerateMipmap(GL_TEXTURE_2D);
  Resource both[] = {registered(name, GL_TEXTURE_2D, cudaGraphicsRegisterFlagsReadOnly),
                     registered(makeBuffer({0}))};
  OK(cudaGraphicsMapResources(2, both));
  cudaResourceDesc source{cudaResourceTypeMipmappedArray};
  OK(cudaGraphicsResourceGetMappedMipmappedArray(&source.res.mipmap.mipmap, both[0]));
  cudaTextureDesc sampler{};
  sampler.normalizedCoords = 1;
  sampler.maxMipmapLevelClamp = 1;
  cudaTextureObject_t texture;
  OK(cudaCreateTextureObject(&texture, &source, &sampler, nullptr));
  void* result;
  OK(cudaGraphicsResourceGetMappedPointer(&result, nullptr, both[1]));
  sample<<<1, 1>>>(texture, static_cast<float*>(result));
  OK(cudaGraphicsUnmapResources(2, both));
  EXPECT(boundValues(1)[0] == 0x40400000);  // 3.0f

  Resource resource = registered(makeRenderbuffer(GL_RGBA8, 2, 3), GL_RENDERBUFFER,
                                 cudaGraphicsRegisterFlagsSurfaceLoadStore);
  glClearColor(1, 0, 0, 0);
  glClear(GL_COLOR_BUFFER_BIT);
  cudaSurfaceObject_t surface = 0;
  for (const int row : {0, 2}) {
    OK(cudaGraphicsMapResources(1, &resource));
    const cudaResourceDesc image{cudaResourceTypeArray, {{arrayOf(resource)}}};
    if (surface == 0) OK(cudaCreateSurfaceObject(&surface, &image));
    stripe<<<1, 2>>>(surface, row);
    OK(cudaGraphicsUnmapResources(1, &resource));
  }
  std::vector<unsigned> seen(6);
  glReadPixels(0, 0, 2, 3, GL_RGBA, GL_UNSIGNED_BYTE, seen.data());
  EXPECT(seen ==
         std::vector<unsigned>({0xff070000, 0xff070001, 0xff, 0xff, 0xff070200, 0xff070201}));
}

static std::vector<GLint> stateOfGl() {
  std::vector<GLint> state;
  for (const GLenum name :
       {GL_ARRAY_BUFFER_BINDING, GL_COPY_READ_BUFFER_BINDING, GL_PIXEL_PACK_BUFFER_BINDING,
        GL_PIXEL_UNPACK_BUFFER_BINDING, GL_TEXTURE_BINDING_2D, GL_ACTIVE_TEXTURE,
        GL_RENDERBUFFER_BINDING, GL_READ_FRAMEBUFFER_BINDING, GL_DRAW_FRAMEBUFFER_BINDING,
        GL_PACK_ROW_LENGTH, GL_UNPACK_ROW_LENGTH, GL_PACK_ALIGNMENT, GL_UNPACK_SKIP_ROWS,
        GL_PACK_SWAP_BYTES, GL_RASTERIZER_DISCARD}) {
    glGetIntegerv(name, &state.emplace_back());
  }
  if (!core) glGetIntegerv(GL_RED_SCALE, &state.emplace_back());
  for (const int viewport : {0, 1, 2}) state.push_back(glIsEnabledi(GL_SCISSOR_TEST, viewport));
  return state;
}

static void state() {
  const Bytes first = pattern(24, 1), second = pattern(24, 2);
  const GLuint texture = makeTexture(GL_TEXTURE_2D),
               renderbuffer = makeRenderbuffer(GL_RGBA8, 3, 2);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 3, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, first.data());
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glCopyImageSubData(texture, GL_TEXTURE_2D, 0, 0, 0, 0, renderbuffer, GL_RENDERBUFFER, 0, 0, 0, 0,
                     3, 2, 1);
  const GLuint buffer = makeBuffer({1});

  for (const GLenum target : {GL_COPY_READ_BUFFER, GL_PIXEL_PACK_BUFFER, GL_PIXEL_UNPACK_BUFFER})
    glBindBuffer(target, makeBuffer({2}));
  glActiveTexture(GL_TEXTURE3);
  makeTexture(GL_TEXTURE_2D);
  makeRenderbuffer(GL_R8, 1, 1);
  for (const GLenum name : {GL_PACK_ROW_LENGTH, GL_UNPACK_ROW_LENGTH, GL_PACK_ALIGNMENT,
                            GL_UNPACK_SKIP_ROWS, GL_PACK_SWAP_BYTES})
    glPixelStorei(name, 8);
  if (!core) glPixelTransferf(GL_RED_SCALE, 2);
  glScissor(0, 0, 1, 1);
  glEnablei(GL_SCISSOR_TEST, 0);
  glEnablei(GL_SCISSOR_TEST, 2);
  glEnable(GL_RASTERIZER_DISCARD);
  const std::vector<GLint> before = stateOfGl();
  glEnable(0);  // An error that the application has yet to ask for.

  Resource all[] = {registered(texture, GL_TEXTURE_2D), registered(renderbuffer, GL_RENDERBUFFER),
                    registered(buffer)};
  for (const auto& [from, to] : {std::pair(first, second), std::pair(second, first)}) {
    OK(cudaGraphicsMapResources(3, all));
    for (const int i : {0, 1}) exchange(arrayOf(all[i]), {3, 2, 1}, from, to);
    OK(cudaGraphicsUnmapResources(3, all));
  }
  EXPECT(glGetError() == GL_INVALID_ENUM);
  EXPECT(stateOfGl() == before);
}

static void errors() {
  const GLuint buffer = makeBuffer({1}), texture = makeTexture(GL_TEXTURE_2D);
  Resource resource;
  RETURNS(cudaErrorInvalidValue, cudaGraphicsGLRegisterBuffer(nullptr, buffer, 0));
  RETURNS(cudaErrorInvalidValue, cudaGraphicsGLRegisterBuffer(&resource, buffer, 64));
  RETURNS(cudaErrorInvalidValue, cudaGraphicsGLRegisterBuffer(&resource, makeBuffer({}), 0));
  RETURNS(cudaErrorInvalidResourceHandle, cudaGraphicsGLRegisterBuffer(&resource, 999, 0));
  RETURNS(cudaErrorInvalidResourceHandle,
          cudaGraphicsGLRegisterImage(&resource, 999, GL_TEXTURE_2D, 0));
  RETURNS(cudaErrorInvalidValue, cudaGraphicsGLRegisterImage(&resource, texture, GL_TEXTURE_2D, 0));
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB32F, 1, 1, 0, GL_RGB, GL_FLOAT, nullptr);
  RETURNS(cudaErrorInvalidValue, cudaGraphicsGLRegisterImage(&resource, texture, GL_TEXTURE_2D, 0));
  glTexImage2D(GL_TEXTURE_2D, 0, GL_R32F, 1, 1, 0, GL_RED, GL_FLOAT, nullptr);
  RETURNS(cudaErrorInvalidValue, cudaGraphicsGLRegisterImage(&resource, texture, GL_TEXTURE_3D, 0));
  RETURNS(cudaErrorInvalidValue, cudaGraphicsGLRegisterImage(&resource, texture, GL_TEXTURE_1D, 0));
  RETURNS(cudaErrorInvalidValue,
          cudaGraphicsGLRegisterImage(&resource, makeRenderbuffer(GL_RGBA8, 1, 1, 4),
                                      GL_RENDERBUFFER, 0));

  Resource both[] = {registered(buffer), registered(texture, GL_TEXTURE_2D)},
           same[] = {both[0], both[0]};
  void* pointer;
  cudaArray_t array;
  RETURNS(cudaErrorInvalidResourceHandle, cudaGLMapBufferObject(&pointer, buffer));
  RETURNS(cudaErrorNotMapped, cudaGraphicsResourceGetMappedPointer(&pointer, nullptr, both[0]));
  RETURNS(cudaErrorNotMapped, cudaGraphicsSubResourceGetMappedArray(&array, both[1], 0, 0));
  RETURNS(cudaErrorInvalidValue, cudaGraphicsResourceSetMapFlags(both[0], 3));
  RETURNS(cudaErrorInvalidValue, cudaGraphicsMapResources(-1, both));
  RETURNS(cudaErrorInvalidResourceHandle, cudaGraphicsMapResources(2, same));
  OK(cudaGraphicsMapResources(1, &both[1]));
  RETURNS(cudaErrorAlreadyMapped, cudaGraphicsMapResources(2, both));
  RETURNS(cudaErrorNotMapped, cudaGraphicsUnmapResources(2, both));
  OK(cudaGraphicsMapResources(1, &both[0]));
  RETURNS(cudaErrorAlreadyMapped, cudaGraphicsResourceSetMapFlags(both[0], 0));
  RETURNS(cudaErrorNotMappedAsArray, cudaGraphicsSubResourceGetMappedArray(&array, both[0], 0, 0));
  RETURNS(cudaErrorNotMappedAsPointer,
          cudaGraphicsResourceGetMappedPointer(&pointer, nullptr, both[1]));
  OK(cudaGraphicsUnmapResources(2, both));

  cudaGraph_t graph;
  OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  RETURNS(cudaErrorStreamCaptureUnsupported,
          cudaGraphicsMapResources(2, both, cudaStreamPerThread));
  RETURNS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(cudaStreamPerThread, &graph));

  glDeleteTextures(1, &texture);
  RETURNS(cudaErrorMapBufferObjectFailed, cudaGraphicsMapResources(2, both));
  OK(cudaGraphicsUnregisterResource(both[1]));
  RETURNS(cudaErrorInvalidResourceHandle, cudaGraphicsUnregisterResource(both[1]));
  OK(cudaGraphicsMapResources(1, both));
  glBindBuffer(GL_ARRAY_BUFFER, buffer);
  glBufferData(GL_ARRAY_BUFFER, 400, nullptr, GL_STREAM_DRAW);
  RETURNS(cudaErrorUnmapBufferObjectFailed, cudaGraphicsUnmapResources(1, both));
  OK(cudaGraphicsMapResources(1, both));
  OK(cudaDeviceReset());
  RETURNS(cudaErrorInvalidResourceHandle, cudaGraphicsUnmapResources(1, both));
}

static void deprecated() {
  unsigned count = 0;
  int device = -1;
  OK(cudaGLGetDevices(&count, &device, 1, cudaGLDeviceListAll));
  EXPECT(count == 1 && device == 0);
  OK(cudaGLSetGLDevice(device));
  const GLuint buffer = makeBuffer({5});
  void* pointer;
  OK(cudaGLRegisterBufferObject(buffer));
  OK(cudaGLSetBufferObjectMapFlags(buffer, cudaGLMapFlagsNone));
  OK(cudaGLMapBufferObject(&pointer, buffer));
  twice<<<1, 1>>>(static_cast<int*>(pointer));
  OK(cudaGLUnmapBufferObject(buffer));
  OK(cudaGLMapBufferObjectAsync(&pointer, buffer, cudaStreamPerThread));
  twice<<<1, 1, 0, cudaStreamPerThread>>>(static_cast<int*>(pointer));
  OK(cudaGLUnmapBufferObjectAsync(buffer, cudaStreamPerThread));
  OK(cudaGLUnregisterBufferObject(buffer));
  EXPECT(boundValues(1)[0] == 20);
}

static void driver() {
  OK(cudaSetDevice(0));
  decltype(&cuGraphicsGLRegisterBuffer) registerBuffer = nullptr;
  OK(cuGetProcAddress("cuGraphicsGLRegisterBuffer", reinterpret_cast<void**>(&registerBuffer),
                      13000, 0, nullptr));
  CUgraphicsResource resource;
  CUdeviceptr pointer;
  size_t size;
  OK(registerBuffer(&resource, makeBuffer({1, 2}), 0));
  OK(cuGraphicsMapResources(1, &resource, nullptr));
  OK(cuGraphicsResourceGetMappedPointer(&pointer, &size, resource));
  OK(cuMemsetD32(pointer + 4, size, 1));
  OK(cuGraphicsUnmapResources(1, &resource, nullptr));
  OK(cuGraphicsUnregisterResource(resource));
  EXPECT(boundValues(2) == std::vector({1, 8}));
}

static void mistake(const std::string& which) {
  Resource resource = registered(makeBuffer({1, 2}));
  int* const pointer = mapPointer(resource, 8);
  cudaStream_t other;
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  if (which == "overrun") twice<<<1, 3>>>(pointer);
  if (which == "free") cudaFree(pointer);
  if (which == "other_stream") {
    twice<<<1, 1, 0, other>>>(pointer);
    cudaStreamSynchronize(other);
  }
  cudaGraphicsUnmapResources(1, &resource);  // Unmapped here.
  if (which == "after_unmap") twice<<<1, 1>>>(pointer);
  cudaDeviceSynchronize();
}

int main(int, char** arguments) {
  const std::string system = arguments[1], profile = arguments[2], which = arguments[3];
  core = profile == "core";
  if (profile != "none") system == "egl" ? openEgl(profile) : openGlx();
  if (which == "register") {
    Resource resource;
    return std::puts(cudaGetErrorName(cudaGraphicsGLRegisterBuffer(&resource, 1, 0))) < 0;
  }
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
  const std::pair<std::string, void (*)()> cases[] = {
      {"buffers", buffers}, {"formats", formats}, {"targets", targets},       {"objects", objects},
      {"state", state},     {"errors", errors},   {"deprecated", deprecated}, {"driver", driver}};
  for (const auto& [name, run] : cases) {
    if (name != which) continue;
    run();
    return EXPECT(glGetError() == GL_NO_ERROR);
  }
  mistake(which);
}
