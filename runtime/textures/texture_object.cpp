#include "runtime/textures/texture_object.h"

#include <mutex>
#include <unordered_map>

#include "runtime/contexts/context.h"
#include "runtime/graphs/capture.h"

namespace ocelot::runtime {
namespace {

// The objects that the application has not destroyed.
struct Directory {
  std::mutex mutex;
  std::unordered_map<texture::Handle, std::weak_ptr<TextureObject>> objects;
};

Directory& directory() {
  static Directory& instance = *new Directory;
  return instance;
}

void forget(texture::Handle handle) {
  const std::lock_guard lock(directory().mutex);
  directory().objects.erase(handle);
}

texture::Handle addToTable(const texture::Descriptor& descriptor) {
  const std::optional<texture::Handle> handle = texture::objectTable().add(descriptor);
  if (!handle) fail(CUDA_ERROR_OUT_OF_MEMORY, "there are too many texture and surface objects");
  return *handle;
}

}  // namespace

TextureObject::TextureObject(const texture::Descriptor& descriptor, const Given& given)
    : handle_(addToTable(descriptor)), kind_(descriptor.kind), given_(given) {}

TextureObject::~TextureObject() {
  forget(handle_);
  texture::objectTable().remove(handle_);
}

texture::Handle TextureObject::create(const texture::Descriptor& descriptor, const Given& given) {
  const Context& context = Context::current();
  forbidDuringCapture();
  const auto object = std::make_shared<TextureObject>(descriptor, given);
  object->publish(&context);
  const std::lock_guard lock(directory().mutex);
  directory().objects[object->handle_] = object;
  return object->handle_;
}

std::shared_ptr<TextureObject> TextureObject::of(texture::Handle handle, texture::ObjectKind kind) {
  std::shared_ptr<TextureObject> object;
  {
    const std::lock_guard lock(directory().mutex);
    const auto found = directory().objects.find(handle);
    if (found != directory().objects.end()) object = found->second.lock();
  }
  require(object != nullptr && object->kind_ == kind);
  return object;
}

TextureObject::Given TextureObject::givenFor(texture::Handle handle, texture::ObjectKind kind) {
  return of(handle, kind)->given_;
}

void TextureObject::destroy(texture::Handle handle, texture::ObjectKind kind) {
  Context& context = Context::current();
  if (handle == 0) return;
  forbidDuringCapture();
  const std::shared_ptr<TextureObject> object = of(handle, kind);
  forget(handle);
  object->retire();
  // Each busy stream holds the object until it has done its present work.
  for (const std::shared_ptr<Stream>& stream : context.allStreams()) {
    if (const Marker end = stream->end(); !end.reached())
      end.queue->push([object](StickyError&) {});
  }
}

}  // namespace ocelot::runtime
