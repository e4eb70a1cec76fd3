// The argument of the kernel in callback_kernel.cu.
#pragma once

#include <cufftXt.h>

#include <cstdint>

namespace ocelot::libraries::cufft {

struct CallbackJob {
  cufftXtCallbackType type;
  void *function, *callerInfo;
  void *data, *staged;                          // They have the same layout.
  std::uint64_t count, extents[4], strides[4];  // In elements.
};

}  // namespace ocelot::libraries::cufft
