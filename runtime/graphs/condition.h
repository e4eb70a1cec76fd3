#pragma once

#include <atomic>
#include <optional>

#include "executive/device.h"
#include "runtime/object.h"

namespace ocelot::runtime {

// The value that kernels set and a conditional node tests.
struct Condition final : Handled<Condition, void*, CUDA_ERROR_INVALID_VALUE> {
  explicit Condition(std::optional<unsigned> atLaunch) : initial(atLaunch) {}

  const std::optional<unsigned> initial;
  std::atomic<unsigned> value = 0;
  bool hasNode = false;
};

// cudaGraphSetConditional
inline void setConditionFromDevice(executive::ExternalCall& call) {
  if (const auto condition = Condition::find(pointerTo(call.argument(0)))) {
    condition->value = static_cast<unsigned>(call.argument(1));
  }
}

}  // namespace ocelot::runtime
