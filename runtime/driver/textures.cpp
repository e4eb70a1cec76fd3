// Texture and surface objects.
#include "runtime/call.h"
#include "runtime/machine.h"
#include "runtime/textures/description.h"
#include "runtime/textures/formats.h"
#include "runtime/textures/texture_object.h"

using namespace ocelot::runtime;
using ocelot::texture::ObjectKind;

OCELOT_API CUresult cuTexObjectCreate(CUtexObject* object, const CUDA_RESOURCE_DESC* resource,
                                      const CUDA_TEXTURE_DESC* sampling,
                                      const CUDA_RESOURCE_VIEW_DESC* view) {
  return driverCall(__func__, [&] {
    CUtexObject& result = required(object);
    const ocelot::texture::Format format = imageOf(required(resource)).format;
    require(sampling != nullptr, CUDA_ERROR_INVALID_HANDLE);
    result = TextureObject::create(
        describeTexture(*resource, *sampling, view),
        {*resource, *sampling, view != nullptr ? *view : CUDA_RESOURCE_VIEW_DESC{}, format});
  });
}

OCELOT_API CUresult cuSurfObjectCreate(CUsurfObject* object, const CUDA_RESOURCE_DESC* resource) {
  return driverCall(__func__, [&] {
    CUsurfObject& result = required(object);
    result = TextureObject::create(describeSurface(required(resource)), {required(resource)});
  });
}

OCELOT_API CUresult cuTexObjectDestroy(CUtexObject object) {
  return driverCall(__func__, [&] { TextureObject::destroy(object, ObjectKind::Texture); });
}

OCELOT_API CUresult cuSurfObjectDestroy(CUsurfObject object) {
  return driverCall(__func__, [&] { TextureObject::destroy(object, ObjectKind::Surface); });
}

#define GETTER(name, Result, kind, field)                                         \
  OCELOT_API CUresult name(Result* result, CUtexObject object) {                  \
    return driverCall(__func__, [&] {                                             \
      required(result) = TextureObject::givenFor(object, ObjectKind::kind).field; \
    });                                                                           \
  }

GETTER(cuTexObjectGetResourceDesc, CUDA_RESOURCE_DESC, Texture, resource)
GETTER(cuTexObjectGetTextureDesc, CUDA_TEXTURE_DESC, Texture, sampling)
GETTER(cuTexObjectGetResourceViewDesc, CUDA_RESOURCE_VIEW_DESC, Texture, view)
GETTER(cuSurfObjectGetResourceDesc, CUDA_RESOURCE_DESC, Surface, resource)

OCELOT_API CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format format,
                                                       unsigned channels, CUdevice device) {
  return driverCall(__func__, [&] {
    requireDevice(device);
    required(width) = mostLinearWidth(formatOf({format, channels}));
  });
}
