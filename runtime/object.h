// The things that the application names by handles. A handle is a number that is never reused, so
// a stale or made-up one is refused rather than followed.
#pragma once

#include <cstdint>
#include <memory>
#include <typeinfo>
#include <utility>

#include "runtime/api.h"

namespace ocelot::runtime {

class Object : public std::enable_shared_from_this<Object> {
 public:
  Object(const Object&) = delete;
  virtual ~Object();

  std::uint64_t id() const { return id_; }

  // Makes the handle valid for as long as something else keeps the object alive.
  void list();
  // Makes the handle valid, and keeps the object alive, until it is retired.
  void publish(const Object* owner);
  // Makes the handle invalid. The caller must hold a reference.
  void retire();
  // Retires all that was published with this owner.
  void retireOwned() const;

  static std::shared_ptr<Object> find(const void* handle);

 protected:
  Object();
  void* rawHandle() const;

 private:
  const std::uint64_t id_;
};

// A base for the final class `Self`. `BadHandle` is the answer to a handle that names no Self.
template <class Self, class HandleType, CUresult BadHandle = CUDA_ERROR_INVALID_HANDLE>
class Handled : public Object {
 public:
  HandleType handle() const { return static_cast<HandleType>(rawHandle()); }
  std::shared_ptr<Self> shared() { return std::static_pointer_cast<Self>(shared_from_this()); }

  static std::shared_ptr<Self> find(const void* handle) {
    std::shared_ptr<Object> object = Object::find(handle);
    if (const Object* found = object.get(); found == nullptr || typeid(*found) != typeid(Self)) {
      return nullptr;
    }
    return std::static_pointer_cast<Self>(std::move(object));
  }

  static std::shared_ptr<Self> of(const void* handle) {
    std::shared_ptr<Self> object = find(handle);
    require(object != nullptr, BadHandle);
    return object;
  }

  template <class... Arguments>
  static std::shared_ptr<Self> makeListed(Arguments&&... arguments) {
    auto object = std::make_shared<Self>(std::forward<Arguments>(arguments)...);
    object->list();
    return object;
  }

  template <class... Arguments>
  static std::shared_ptr<Self> makePublished(const Object* owner, Arguments&&... arguments) {
    auto object = std::make_shared<Self>(std::forward<Arguments>(arguments)...);
    object->publish(owner);
    return object;
  }
};

}  // namespace ocelot::runtime
