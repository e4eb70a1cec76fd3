// Errors, versions, the devices and their primary contexts.
#include <utility>

#include "runtime/contexts/context.h"
#include "runtime/cudart/face.h"
#include "runtime/errors.h"
#include "runtime/machine.h"

using namespace ocelot::runtime;

namespace {

cudaError_t storeVersion(int* version) {
  if (version == nullptr) return thisCall().lastError = cudaErrorInvalidValue;
  *version = kCudaVersion;
  return cudaSuccess;
}

void setFlags(PrimaryContext& primary, unsigned flags) {
  require((flags & ~cudaDeviceMask) == 0);
  primary.context()->setFlags(flags & ~cudaDeviceMapHost);
  primary.useFromRuntime();
}

}  // namespace

OCELOT_API cudaError_t cudaGetLastError() {
  const cudaError_t status = readLastError(__func__);
  thisCall().lastError = cudaSuccess;
  return status;
}

OCELOT_API cudaError_t cudaPeekAtLastError() { return readLastError(__func__); }

OCELOT_API const char* cudaGetErrorName(cudaError_t error) { return runtimeErrorName(error); }
OCELOT_API const char* cudaGetErrorString(cudaError_t error) { return runtimeErrorText(error); }

OCELOT_API cudaError_t cudaDriverGetVersion(int* version) { return storeVersion(version); }
OCELOT_API cudaError_t cudaRuntimeGetVersion(int* version) { return storeVersion(version); }

OCELOT_API cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** entry,
                                                        unsigned version, unsigned long long flags,
                                                        cudaDriverEntryPointQueryResult* result) {
  return runtimeCall(__func__, [&] {
    if (flags == cudaEnableDefault && thisCall().perThreadStream) {
      flags = cudaEnablePerThreadDefaultStream;
    }
    check(cuGetProcAddress_v2, name, entry, version, flags, result);
  });
}

OCELOT_API cudaError_t cudaGetDriverEntryPoint(const char* name, void** entry,
                                               unsigned long long flags,
                                               cudaDriverEntryPointQueryResult* result) {
  return runtimeCall(__func__, [&] {
    return cudaGetDriverEntryPointByVersion(name, entry, kCudaVersion, flags, result);
  });
}

OCELOT_API cudaError_t cudaGetDevice(int* device) {
  return runtimeCall(__func__, [&] {
    forbidInCallback();
    required(device) = static_cast<int>(Context::currentDevice());
  });
}

OCELOT_API cudaError_t cudaSetDevice(int device) {
  return runtimeCall(
      __func__, [&] { Context::setCurrent(PrimaryContext::of(device).useFromRuntime().shared()); });
}

OCELOT_API cudaError_t cudaInitDevice(int device, unsigned deviceFlags, unsigned flags) {
  return runtimeCall(__func__, [&] {
    PrimaryContext& primary = PrimaryContext::of(device);
    require((flags & ~cudaInitDeviceFlagsAreValid) == 0);
    if (flags != 0) setFlags(primary, deviceFlags);
    primary.useFromRuntime();
  });
}

// The devices have the same properties, so the first fits as well as any.
OCELOT_API cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return runtimeCall(__func__, [&] {
    require(wanted != nullptr);
    required(device) = 0;
  });
}

OCELOT_API cudaError_t cudaSetValidDevices(int* devices, int count) {
  return runtimeCall(__func__, [&] {
    require(static_cast<unsigned>(count) <= machine().devices.size());
    for (const int device : listOf(devices, count)) requireDevice(device);
    Context::setDefaultDevice(count != 0 ? *devices : 0);
  });
}

OCELOT_API cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return runtimeCall(__func__, [&] { setFlags(PrimaryContext::current(), flags); });
}

OCELOT_API cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return runtimeCall(__func__, [&] {
    const auto& stack = Context::stack();
    const auto& context = stack.empty() ? PrimaryContext::current().context() : stack.back();
    const PrimaryContext& primary = PrimaryContext::current();
    const bool wasReset = context == primary.context() && primary.idleSinceReset();
    required(flags) = context->flags() | (wasReset ? 0 : cudaDeviceMapHost);
  });
}

// It leaves the primary context alone while another is current.
OCELOT_API cudaError_t cudaDeviceReset() {
  return runtimeCall(__func__, [] {
    PrimaryContext& primary = PrimaryContext::current();
    const auto& stack = Context::stack();
    if (stack.empty() || stack.back() == primary.context() || !stack.back()->active()) {
      primary.reset();
    }
  });
}

OCELOT_API cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return runtimeCall(__func__, [&] {
    return cuCtxEnablePeerAccess(PrimaryContext::of(peer).useFromRuntime().handle(), flags);
  });
}

OCELOT_API cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return runtimeCall(__func__, [&] {
    return cuCtxDisablePeerAccess(PrimaryContext::of(peer).context()->handle());
  });
}

// With no profiler attached, these do nothing.
OCELOT_API cudaError_t cudaProfilerStart() {
  return runtimeCall(__func__, [] { Context::current(); });
}

OCELOT_API cudaError_t cudaProfilerStop() {
  return runtimeCall(__func__, [] { Context::current(); });
}
