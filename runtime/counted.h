#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "runtime/object.h"

namespace ocelot::runtime {

// A base for objects that the application retains and releases. Their handles stay valid while
// anything else needs them, so it can retain them again. Thread-safe.
template <class Self, class HandleType>
class Counted : public Handled<Self, HandleType, CUDA_ERROR_INVALID_VALUE> {
 public:
  void retain(unsigned count) {
    const std::lock_guard lock(mutex_);
    references_ += count;
    self_ = this->shared();
  }

  // The caller must hold a pointer of its own.
  void release(unsigned count) {
    const std::lock_guard lock(mutex_);
    require(count <= references_);
    references_ -= count;
    if (references_ == 0) self_ = nullptr;
  }

 private:
  std::mutex mutex_;
  std::uint64_t references_ = 0;
  std::shared_ptr<Self> self_;
};

}  // namespace ocelot::runtime
