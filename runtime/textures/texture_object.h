#pragma once

#include "executive/texture/object_table.h"
#include "runtime/object.h"

namespace ocelot::runtime {

// A texture or surface object. Its handle is the one that kernels use.
class TextureObject final : public Object {
 public:
  // What the application gave, and can ask for again.
  struct Given {
    CUDA_RESOURCE_DESC resource{};
    CUDA_TEXTURE_DESC sampling{};
    CUDA_RESOURCE_VIEW_DESC view{};
    texture::Format format;  // The resource's.
  };

  static texture::Handle create(const texture::Descriptor& descriptor, const Given& given);
  static Given givenFor(texture::Handle handle, texture::ObjectKind kind);
  // Does not wait. Work that is already in a stream can still use the object.
  static void destroy(texture::Handle handle, texture::ObjectKind kind);

  TextureObject(const texture::Descriptor& descriptor, const Given& given);
  ~TextureObject() override;

 private:
  static std::shared_ptr<TextureObject> of(texture::Handle handle, texture::ObjectKind kind);

  const texture::Handle handle_;
  const texture::ObjectKind kind_;
  const Given given_;
};

}  // namespace ocelot::runtime
