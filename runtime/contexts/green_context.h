#pragma once

#include <memory>

#include "runtime/contexts/context.h"

namespace ocelot::runtime {

// A part of a device. It has streams of its own, and all else of the primary context, which it
// retains. Its count of multiprocessors can be read back, and limits nothing. Thread-safe.
class GreenContext final : public Handled<GreenContext, CUgreenCtx, CUDA_ERROR_INVALID_CONTEXT> {
 public:
  GreenContext(std::shared_ptr<Context> context, unsigned multiprocessors)
      : context_(std::move(context)), multiprocessors_(multiprocessors) {}

  static CUgreenCtx create(int device, unsigned multiprocessors);
  // Null for an ordinary context.
  static std::shared_ptr<GreenContext> behind(const Context& context);
  void destroy();

  Context& context() const { return *context_; }
  unsigned multiprocessors() const { return multiprocessors_; }

 private:
  const std::shared_ptr<Context> context_;
  const unsigned multiprocessors_;
};

}  // namespace ocelot::runtime
