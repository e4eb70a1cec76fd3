#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "runtime/object.h"
#include "runtime/streams/operation.h"

namespace ocelot::runtime {

// Something of the application's that is destroyed when neither it, nor a graph, nor a launch needs
// it. Thread-safe.
class UserObject final : public Handled<UserObject, CUuserObject, CUDA_ERROR_INVALID_VALUE> {
 public:
  explicit UserObject(HostCall destructor) : destructor_(destructor) {}
  ~UserObject() override {
    runCallback([this] { destructor_.function(destructor_.argument); });
  }

  // The application's own references. The caller must hold one besides.
  void retain(unsigned count) {
    const std::lock_guard lock(mutex_);
    references_ += count;
    self_ = shared();
  }
  void release(unsigned count) {
    const std::lock_guard lock(mutex_);
    require(count <= references_);
    references_ -= count;
    if (references_ == 0) self_ = nullptr;
  }

 private:
  const HostCall destructor_;
  std::mutex mutex_;
  std::uint64_t references_ = 0;
  std::shared_ptr<UserObject> self_;
};

}  // namespace ocelot::runtime
