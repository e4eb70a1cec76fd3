// Interoperation with OpenGL.
#include "runtime/contexts/context.h"
#include "runtime/forward.h"
#include "runtime/opengl/resource.h"

// After runtime/api.h, which makes each name mean the symbol that it spells.
#include <cudaGL.h>

using namespace ocelot::runtime;

namespace {

// The deprecated calls name a resource by its buffer, in the current context.
class BufferObjects {
 public:
  static BufferObjects& instance() {
    static BufferObjects& instance = *new BufferObjects;
    return instance;
  }

  void add(GLuint buffer) {
    const std::lock_guard lock(mutex_);
    CUgraphicsResource& resource = resources_[keyOf(buffer)];
    require(GraphicsResource::find(resource) == nullptr, CUDA_ERROR_ALREADY_MAPPED);
    resource = GraphicsResource::create({GL_BUFFER, buffer}, 0);
  }

  // Null if it was never registered, and stale if it no longer is.
  CUgraphicsResource find(GLuint buffer) {
    const std::lock_guard lock(mutex_);
    const auto found = resources_.find(keyOf(buffer));
    return found != resources_.end() ? found->second : nullptr;
  }

 private:
  using Key = std::pair<std::uint64_t, GLuint>;
  static Key keyOf(GLuint buffer) { return {Context::current().life(), buffer}; }

  std::mutex mutex_;
  std::map<Key, CUgraphicsResource> resources_;
};

CUgraphicsResource resourceOf(GLuint buffer) { return BufferObjects::instance().find(buffer); }

}  // namespace

OCELOT_API CUresult cuGLGetDevices_v2(unsigned* count, CUdevice* devices, unsigned room,
                                      CUGLDeviceList which) {
  return driverCall(__func__, [&] {
    require(count != nullptr);
    require(which >= CU_GL_DEVICE_LIST_ALL && which <= CU_GL_DEVICE_LIST_NEXT_FRAME);
    const std::span<CUdevice> list = listOf(devices, room);
    const opengl::Gl current;
    // Any device can share with OpenGL. The first plays the one that draws.
    *count = 1;
    if (!list.empty()) list.front() = 0;
  });
}
OCELOT_FORWARD(cuGLGetDevices, cuGLGetDevices_v2, 4)

OCELOT_API CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource* resource, GLuint buffer,
                                               unsigned flags) {
  return driverCall(__func__, [&] {
    CUgraphicsResource& result = required(resource);
    result = GraphicsResource::create({GL_BUFFER, buffer}, flags);
  });
}

OCELOT_API CUresult cuGraphicsGLRegisterImage(CUgraphicsResource* resource, GLuint image,
                                              GLenum target, unsigned flags) {
  return driverCall(__func__, [&] {
    CUgraphicsResource& result = required(resource);
    require(target != GL_BUFFER);
    result = GraphicsResource::create({target, image}, flags);
  });
}

OCELOT_API CUresult cuGraphicsUnregisterResource(CUgraphicsResource resource) {
  return driverCall(__func__, [&] { GraphicsResource::of(resource)->unregister(); });
}

OCELOT_API CUresult cuGraphicsResourceSetMapFlags_v2(CUgraphicsResource resource, unsigned flags) {
  return driverCall(__func__, [&] { GraphicsResource::of(resource)->checkMapFlags(flags); });
}
OCELOT_FORWARD(cuGraphicsResourceSetMapFlags, cuGraphicsResourceSetMapFlags_v2, 2)

OCELOT_API CUresult cuGraphicsMapResources(unsigned count, CUgraphicsResource* resources,
                                           CUstream stream) {
  return driverCall(__func__, [&] { GraphicsResource::mapAll(listOf(resources, count), stream); });
}

OCELOT_API CUresult cuGraphicsUnmapResources(unsigned count, CUgraphicsResource* resources,
                                             CUstream stream) {
  return driverCall(__func__,
                    [&] { GraphicsResource::unmapAll(listOf(resources, count), stream); });
}

OCELOT_API CUresult cuGraphicsResourceGetMappedPointer_v2(CUdeviceptr* pointer, size_t* size,
                                                          CUgraphicsResource resource) {
  return driverCall(__func__, [&] {
    const auto [address, bytes] = GraphicsResource::of(resource)->memory();
    storeIfWanted(pointer, address);
    storeIfWanted(size, bytes);
  });
}

OCELOT_API CUresult cuGraphicsSubResourceGetMappedArray(CUarray* array, CUgraphicsResource resource,
                                                        unsigned index, unsigned level) {
  return driverCall(__func__,
                    [&] { required(array) = GraphicsResource::of(resource)->array(index, level); });
}

OCELOT_API CUresult cuGraphicsResourceGetMappedMipmappedArray(CUmipmappedArray* array,
                                                              CUgraphicsResource resource) {
  return driverCall(__func__,
                    [&] { required(array) = GraphicsResource::of(resource)->mipmappedArray(); });
}

OCELOT_API CUresult cuGLInit() {
  return driverCall(__func__, [] { Context::current(); });
}

OCELOT_FORWARD(cuGLCtxCreate_v2, cuCtxCreate_v2, 3)

OCELOT_API CUresult cuGLRegisterBufferObject(GLuint buffer) {
  return driverCall(__func__, [&] { BufferObjects::instance().add(buffer); });
}

OCELOT_API CUresult cuGLUnregisterBufferObject(GLuint buffer) {
  return driverCall(__func__, [&] { return cuGraphicsUnregisterResource(resourceOf(buffer)); });
}

OCELOT_API CUresult cuGLSetBufferObjectMapFlags(GLuint buffer, unsigned flags) {
  return driverCall(__func__,
                    [&] { return cuGraphicsResourceSetMapFlags_v2(resourceOf(buffer), flags); });
}

OCELOT_API CUresult cuGLMapBufferObjectAsync_v2(CUdeviceptr* pointer, size_t* size, GLuint buffer,
                                                CUstream stream) {
  return driverCall(__func__, [&] {
    require(pointer != nullptr);
    CUgraphicsResource resource = resourceOf(buffer);
    GraphicsResource::mapAll({&resource, 1}, stream);
    return cuGraphicsResourceGetMappedPointer_v2(pointer, size, resource);
  });
}
OCELOT_PER_THREAD(cuGLMapBufferObjectAsync_v2, _ptsz, 4)

OCELOT_API CUresult cuGLUnmapBufferObjectAsync(GLuint buffer, CUstream stream) {
  return driverCall(__func__, [&] {
    CUgraphicsResource resource = resourceOf(buffer);
    GraphicsResource::unmapAll({&resource, 1}, stream);
  });
}

// The forms without a stream are ordered with every stream.
OCELOT_API CUresult cuGLMapBufferObject_v2(CUdeviceptr* pointer, size_t* size, GLuint buffer) {
  return driverCall(__func__, [&] {
    check(cuGLMapBufferObjectAsync_v2, pointer, size, buffer, CUstream{});
    Context::current().synchronize();
  });
}
OCELOT_PER_THREAD(cuGLMapBufferObject_v2, _ptds, 3)

OCELOT_API CUresult cuGLUnmapBufferObject(GLuint buffer) {
  return driverCall(__func__, [&] {
    Context::current().synchronize();
    return cuGLUnmapBufferObjectAsync(buffer, nullptr);
  });
}
