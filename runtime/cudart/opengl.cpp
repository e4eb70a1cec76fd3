// Interoperation with OpenGL.
#include <algorithm>

#include "runtime/cudart/face.h"

// After runtime/api.h, which makes each name mean the symbol that it spells.
#include <cudaGL.h>
#include <cuda_gl_interop.h>

using namespace ocelot::runtime;

OCELOT_FORWARD(cudaGLGetDevices, cuGLGetDevices_v2, 4)
OCELOT_FORWARD(cudaGraphicsGLRegisterBuffer, cuGraphicsGLRegisterBuffer, 3)
OCELOT_FORWARD(cudaGraphicsGLRegisterImage, cuGraphicsGLRegisterImage, 4)
OCELOT_FORWARD(cudaGraphicsUnregisterResource, cuGraphicsUnregisterResource, 1)
OCELOT_FORWARD(cudaGraphicsResourceSetMapFlags, cuGraphicsResourceSetMapFlags_v2, 2)
OCELOT_FORWARD(cudaGraphicsResourceGetMappedPointer, cuGraphicsResourceGetMappedPointer_v2, 3)
OCELOT_FORWARD(cudaGraphicsSubResourceGetMappedArray, cuGraphicsSubResourceGetMappedArray, 4)
OCELOT_FORWARD(cudaGraphicsResourceGetMappedMipmappedArray,
               cuGraphicsResourceGetMappedMipmappedArray, 2)

OCELOT_API cudaError_t cudaGraphicsMapResources(int count, cudaGraphicsResource_t* resources,
                                                cudaStream_t stream) {
  return forwardAs(cudaSuccess, __func__, cuGraphicsMapResources, std::max(count, 0), resources,
                   stream);
}

OCELOT_API cudaError_t cudaGraphicsUnmapResources(int count, cudaGraphicsResource_t* resources,
                                                  cudaStream_t stream) {
  return forwardAs(cudaSuccess, __func__, cuGraphicsUnmapResources, std::max(count, 0), resources,
                   stream);
}

OCELOT_FORWARD(cudaGLSetGLDevice, cudaSetDevice, 1)
OCELOT_FORWARD(cudaGLRegisterBufferObject, cuGLRegisterBufferObject, 1)
OCELOT_FORWARD(cudaGLUnregisterBufferObject, cuGLUnregisterBufferObject, 1)
OCELOT_FORWARD(cudaGLSetBufferObjectMapFlags, cuGLSetBufferObjectMapFlags, 2)
OCELOT_FORWARD(cudaGLUnmapBufferObject, cuGLUnmapBufferObject, 1)
OCELOT_FORWARD(cudaGLUnmapBufferObjectAsync, cuGLUnmapBufferObjectAsync, 2)

OCELOT_API cudaError_t cudaGLMapBufferObject(void** pointer, GLuint buffer) {
  size_t size = 0;
  return forwardAs(cudaSuccess, __func__, cuGLMapBufferObject_v2, pointer, &size, buffer);
}

OCELOT_API cudaError_t cudaGLMapBufferObjectAsync(void** pointer, GLuint buffer,
                                                  cudaStream_t stream) {
  size_t size = 0;
  return forwardAs(cudaSuccess, __func__, cuGLMapBufferObjectAsync_v2, pointer, &size, buffer,
                   stream);
}
