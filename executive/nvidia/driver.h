// NVIDIA's own driver, loaded at run time.
#pragma once

#include <cuda.h>

#include <string_view>

#include "support/diagnostics.h"

namespace ocelot::nvidia {

// cuda.h makes some of these names stand for a later version, such as cuMemcpyHtoD_v2.
#define OCELOT_DRIVER_FUNCTIONS(X) \
  X(cuInit)                        \
  X(cuGetErrorName)                \
  X(cuDevicePrimaryCtxRetain)      \
  X(cuCtxSetCurrent)               \
  X(cuCtxSetLimit)                 \
  X(cuStreamSynchronize)           \
  X(cuEventCreate)                 \
  X(cuEventRecord)                 \
  X(cuEventElapsedTime)            \
  X(cuLinkCreate)                  \
  X(cuLinkAddData)                 \
  X(cuLinkComplete)                \
  X(cuLinkDestroy)                 \
  X(cuModuleLoadDataEx)            \
  X(cuModuleUnload)                \
  X(cuModuleGetFunction)           \
  X(cuModuleGetGlobal)             \
  X(cuFuncGetAttribute)            \
  X(cuFuncSetAttribute)            \
  X(cuLaunchKernelEx)              \
  X(cuMemcpyHtoD)                  \
  X(cuMemcpyDtoH)                  \
  X(cuMemcpy3D)                    \
  X(cuMemAlloc)                    \
  X(cuMemsetD8)                    \
  X(cuMipmappedArrayCreate)        \
  X(cuMipmappedArrayGetLevel)      \
  X(cuMipmappedArrayDestroy)       \
  X(cuArray3DCreate)               \
  X(cuArrayDestroy)                \
  X(cuTexObjectCreate)             \
  X(cuTexObjectDestroy)            \
  X(cuSurfObjectCreate)            \
  X(cuSurfObjectDestroy)           \
  X(cuMemAddressReserve)           \
  X(cuMemCreate)                   \
  X(cuMemRelease)                  \
  X(cuMemMap)                      \
  X(cuMemUnmap)                    \
  X(cuMemSetAccess)                \
  X(cuMemHostRegister)             \
  X(cuMemHostUnregister)

class DriverError : public Error {
 public:
  DriverError(CUresult result, const std::string& text) : Error(text), result(result) {}

  const CUresult result;
};

class Driver {
 public:
  // Starts the first GPU. Throws Error.
  static const Driver& get();

  // Throws DriverError unless it is success.
  void check(CUresult result, std::string_view doing) const;
  // Before a thread's other calls.
  void enter() const { check(cuCtxSetCurrent(context_), "use the GPU"); }

#define OCELOT_DECLARE(name) decltype(&::name) name = nullptr;
  OCELOT_DRIVER_FUNCTIONS(OCELOT_DECLARE)
#undef OCELOT_DECLARE

 private:
  Driver();

  CUcontext context_ = nullptr;
};

}  // namespace ocelot::nvidia
