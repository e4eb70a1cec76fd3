#include <dlfcn.h>

#include <mutex>
#include <set>

#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/contexts/peers.h"
#include "runtime/graphs/capture.h"
#include "runtime/machine.h"
#include "runtime/streams/event.h"

using namespace ocelot::runtime;

namespace {

constexpr unsigned kApiVersion = 3020;

std::shared_ptr<Context> givenContext(CUcontext handle) {
  require(handle != nullptr);
  return Context::of(handle);
}

// A Numba from before CUDA 13 prefers any function named _v2, and calls it through ctypes with the
// arguments of the first form. So the context is whatever its register held.
bool isOmitted(CUcontext handle, const void* caller) {
  Dl_info object{};
  return handle != nullptr && !Context::find(handle) && dladdr(caller, &object) != 0 &&
         std::string_view(object.dli_fname).find("libffi") != std::string_view::npos;
}

std::shared_ptr<Context> givenOrCurrent(CUcontext handle) {
  return handle != nullptr ? Context::of(handle) : Context::currentEvenIfFailed().shared();
}

std::mutex attachmentMutex;

// A context is here once for each user beyond its maker.
std::multiset<CUcontext>& attachments() {
  static auto& instance = *new std::multiset<CUcontext>;
  return instance;
}

}  // namespace

OCELOT_API CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return driverCall(__func__, [&] {
    required(context) = PrimaryContext::of(device).context()->handle();
    PrimaryContext::of(device).retain();
  });
}

OCELOT_API CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return driverCall(__func__, [&] { PrimaryContext::of(device).release(); });
}

OCELOT_API CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  return driverCall(__func__, [&] { PrimaryContext::of(device).reset(); });
}

OCELOT_API CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  return driverCall(__func__, [&] { PrimaryContext::of(device).context()->setFlags(flags); });
}

OCELOT_API CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return driverCall(__func__, [&] {
    const Context& context = *PrimaryContext::of(device).context();
    required(flags) = context.flags();
    required(active) = context.active() ? 1 : 0;
  });
}

OCELOT_API CUresult cuCtxCreate_v2(CUcontext* handle, unsigned flags, CUdevice device) {
  return driverCall(__func__, [&] {
    require(handle != nullptr);
    const std::shared_ptr<Context> context = Context::create(requireDevice(device), flags);
    context->activate();
    Context::stack().push_back(context);
    *handle = context->handle();
  });
}

OCELOT_API CUresult cuCtxCreate_v3(CUcontext* handle, CUexecAffinityParam*, int affinities,
                                   unsigned flags, CUdevice device) {
  return driverCall(__func__, [&] {
    require(affinities == 0, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
    return cuCtxCreate_v2(handle, flags, device);
  });
}

OCELOT_API CUresult cuCtxCreate_v4(CUcontext* handle, CUctxCreateParams* parameters, unsigned flags,
                                   CUdevice device) {
  return driverCall(__func__, [&] {
    const CUctxCreateParams given = parameters != nullptr ? *parameters : CUctxCreateParams{};
    if (given.cigParams != nullptr) failUnsupported("sharing a context with graphics");
    return cuCtxCreate_v3(handle, given.execAffinityParams, given.numExecAffinityParams, flags,
                          device);
  });
}

OCELOT_API CUresult cuCtxDestroy_v2(CUcontext handle) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Context> context = givenContext(handle);
    require(context != PrimaryContext::of(context->device()).context() &&
                &context->base() == context.get(),
            CUDA_ERROR_INVALID_CONTEXT);
    context->destroy();
    auto& stack = Context::stack();
    if (!stack.empty() && stack.back() == context) stack.pop_back();
  });
}

OCELOT_API CUresult cuCtxAttach(CUcontext* handle, unsigned flags) {
  return driverCall(__func__, [&] {
    require(flags == 0);
    required(handle) = Context::current().handle();
    const std::lock_guard lock(attachmentMutex);
    attachments().insert(*handle);
  });
}

OCELOT_API CUresult cuCtxDetach(CUcontext handle) {
  return driverCall(__func__, [&] {
    std::unique_lock lock(attachmentMutex);
    if (attachments().extract(handle)) return CUDA_SUCCESS;
    lock.unlock();
    return cuCtxDestroy_v2(handle);
  });
}

OCELOT_API CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
  return driverCall(__func__, [&] { givenOrCurrent(context)->record(*Event::of(event)); });
}

OCELOT_API CUresult cuCtxWaitEvent(CUcontext context, CUevent event) {
  return driverCall(__func__, [&] { givenOrCurrent(context)->holdBack(*Event::of(event)); });
}

OCELOT_API CUresult cuCtxPushCurrent_v2(CUcontext handle) {
  return driverCall(__func__, [&] { Context::stack().push_back(givenContext(handle)); });
}

OCELOT_API CUresult cuCtxPopCurrent_v2(CUcontext* handle) {
  return driverCall(__func__, [&] {
    auto& stack = Context::stack();
    require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT);
    storeIfWanted(handle, stack.back()->handle());
    stack.pop_back();
  });
}

OCELOT_API CUresult cuCtxSetCurrent(CUcontext handle) {
  return driverCall(
      __func__, [&] { Context::setCurrent(handle != nullptr ? Context::of(handle) : nullptr); });
}

OCELOT_API CUresult cuCtxGetCurrent(CUcontext* handle) {
  return driverCall(__func__, [&] {
    const auto& stack = Context::stack();
    required(handle) = stack.empty() ? nullptr : stack.back()->handle();
  });
}

OCELOT_API CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext handle) {
  if (isOmitted(handle, __builtin_return_address(0))) handle = nullptr;
  return driverCall(__func__,
                    [&] { required(device) = static_cast<int>(givenOrCurrent(handle)->device()); });
}

OCELOT_API CUresult cuCtxGetDevice(CUdevice* device) {
  return driverCall(__func__, [&] { return cuCtxGetDevice_v2(device, nullptr); });
}

OCELOT_API CUresult cuCtxSynchronize_v2(CUcontext handle) {
  if (isOmitted(handle, __builtin_return_address(0))) handle = nullptr;
  return driverCall(__func__, [&] {
    const std::shared_ptr<Context> context = givenOrCurrent(handle);
    forbidIfCapturing(*context);
    context->synchronize();
  });
}

OCELOT_API CUresult cuCtxSynchronize() {
  return driverCall(__func__, [] { return cuCtxSynchronize_v2(nullptr); });
}

OCELOT_API CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return driverCall(__func__, [&] { required(id) = givenOrCurrent(handle)->life(); });
}

OCELOT_API CUresult cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  return driverCall(__func__, [&] {
    require(givenOrCurrent(handle)->active(), CUDA_ERROR_INVALID_CONTEXT);
    required(version) = kApiVersion;
  });
}

OCELOT_API CUresult cuCtxGetFlags(unsigned* flags) {
  return driverCall(__func__, [&] { required(flags) = Context::current().flags(); });
}

OCELOT_API CUresult cuCtxSetFlags(unsigned flags) {
  return driverCall(__func__, [&] { Context::current().setFlags(flags); });
}

OCELOT_API CUresult cuCtxGetLimit(size_t* value, CUlimit which) {
  return driverCall(__func__, [&] { required(value) = Context::current().limits().get(which); });
}

OCELOT_API CUresult cuCtxSetLimit(CUlimit which, size_t value) {
  return driverCall(__func__, [&] {
    Context& context = Context::current();
    forbidDuringCapture();
    // Launches that came before run under the old limit.
    if (which <= CU_LIMIT_MALLOC_HEAP_SIZE) context.synchronize();
    context.limits().set(which, value);
  });
}

OCELOT_API CUresult cuCtxGetCacheConfig(CUfunc_cache* config) {
  return driverCall(__func__, [&] { required(config) = Context::current().cacheConfig; });
}

OCELOT_API CUresult cuCtxSetCacheConfig(CUfunc_cache config) {
  return driverCall(__func__, [&] {
    require(static_cast<unsigned>(config) <= CU_FUNC_CACHE_PREFER_EQUAL);
    Context::current().cacheConfig = config;
  });
}

// An H100's banks have a fixed size, and it ignores requests for another.
OCELOT_API CUresult cuCtxGetSharedMemConfig(CUsharedconfig* config) {
  return driverCall(__func__, [&] {
    Context::current();
    required(config) = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
  });
}

OCELOT_API CUresult cuCtxSetSharedMemConfig(CUsharedconfig config) {
  return driverCall(__func__, [&] {
    Context::current();
    require(static_cast<unsigned>(config) <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
  });
}

OCELOT_API CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return driverCall(__func__, [&] {
    Context::current();
    storeIfWanted(least, kLeastPriority);
    storeIfWanted(greatest, kGreatestPriority);
  });
}

OCELOT_API CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return driverCall(__func__, [&] {
    Context& context = Context::current();
    require(flags == 0);
    enablePeerAccess(context, *givenContext(peer));
  });
}

OCELOT_API CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return driverCall(__func__, [&] {
    Context& context = Context::current();
    disablePeerAccess(context, *givenContext(peer));
  });
}

// With no cache to reset and no profiler attached, these do nothing.
OCELOT_API CUresult cuCtxResetPersistingL2Cache() {
  return driverCall(__func__, [] { Context::current(); });
}

OCELOT_API CUresult cuProfilerStart() {
  return driverCall(__func__, [] { Context::current(); });
}

OCELOT_API CUresult cuProfilerStop() {
  return driverCall(__func__, [] { Context::current(); });
}
