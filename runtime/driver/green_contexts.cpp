// Green contexts, and the resources that they are made from.
#include <algorithm>

#include "runtime/call.h"
#include "runtime/contexts/green_context.h"
#include "runtime/machine.h"
#include "runtime/properties.h"

using namespace ocelot::runtime;

namespace {

constexpr CUresult kBadSplit = CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;
// The multiprocessors that go together: without clusters, and with them.
constexpr unsigned kPair = 2, kClusterGroup = 8;

struct Description final : Handled<Description, CUdevResourceDesc, CUDA_ERROR_INVALID_VALUE> {
  explicit Description(unsigned count) : multiprocessors(count) {}
  const unsigned multiprocessors;
};

unsigned allMultiprocessors() { return deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT); }

unsigned multiprocessorsOf(const Context& context) {
  const std::shared_ptr<GreenContext> green = GreenContext::behind(context);
  return green ? green->multiprocessors() : allMultiprocessors();
}

CUdevResource resourceOf(unsigned multiprocessors, bool wasSplit) {
  const unsigned group = computeCapability() == kNewestCapability ? kClusterGroup : kPair;
  CUdevResource resource{};
  resource.type = multiprocessors != 0 ? CU_DEV_RESOURCE_TYPE_SM : CU_DEV_RESOURCE_TYPE_INVALID;
  resource._internal_padding[0] = wasSplit ? 1 : 0;
  resource.sm = {multiprocessors, group, group};
  return resource;
}

void requireMultiprocessors(CUdevResourceType type) {
  require(type == CU_DEV_RESOURCE_TYPE_SM, CUDA_ERROR_INVALID_RESOURCE_TYPE);
}

void storeResource(CUdevResource* resource, CUdevResourceType type, unsigned multiprocessors) {
  requireMultiprocessors(type);
  required(resource) = resourceOf(multiprocessors, false);
}

CUgreenCtx greenOf(const Stream& stream) {
  const std::shared_ptr<GreenContext> green = GreenContext::behind(stream.context());
  return green ? green->handle() : nullptr;
}

CUcontext contextOf(CUgreenCtx green) { return GreenContext::of(green)->context().handle(); }

}  // namespace

OCELOT_API CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource* resource,
                                           CUdevResourceType type) {
  return driverCall(__func__, [&] {
    requireDevice(device);
    storeResource(resource, type, allMultiprocessors());
  });
}

OCELOT_API CUresult cuCtxGetDevResource(CUcontext context, CUdevResource* resource,
                                        CUdevResourceType type) {
  return driverCall(
      __func__, [&] { storeResource(resource, type, multiprocessorsOf(*Context::of(context))); });
}

OCELOT_API CUresult cuGreenCtxGetDevResource(CUgreenCtx green, CUdevResource* resource,
                                             CUdevResourceType type) {
  return driverCall(__func__,
                    [&] { return cuCtxGetDevResource(contextOf(green), resource, type); });
}

OCELOT_API CUresult cuDevSmResourceSplitByCount(CUdevResource* groups, unsigned* count,
                                                const CUdevResource* input, CUdevResource* rest,
                                                unsigned flags, unsigned least) {
  return driverCall(__func__, [&] {
    const CUdevResource whole = required(input);
    requireMultiprocessors(whole.type);
    require(count != nullptr && flags <= CU_DEV_SM_RESOURCE_SPLIT_MAX_POTENTIAL_CLUSTER_SIZE);
    const unsigned all = whole.sm.smCount;
    require(whole._internal_padding[0] == 0 && all != 0 && least <= all, kBadSplit);
    const unsigned step = flags == CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING
                              ? kPair
                              : std::max(whole.sm.smCoscheduledAlignment, kPair);
    const unsigned each =
        std::min<unsigned>(ocelot::executive::alignUp(std::max(least, 1U), step), all);
    *count = groups != nullptr ? std::min(*count, all / each) : all / each;
    if (groups != nullptr) std::fill_n(groups, *count, resourceOf(each, true));
    storeIfWanted(rest, resourceOf(all - *count * each, true));
  });
}

OCELOT_API CUresult cuDevResourceGenerateDesc(CUdevResourceDesc* description,
                                              CUdevResource* resources, unsigned count) {
  return driverCall(__func__, [&] {
    require(description != nullptr && count != 0);
    std::uint64_t multiprocessors = 0;
    for (const CUdevResource& resource : listOf(resources, count)) {
      requireMultiprocessors(resource.type);
      multiprocessors += resource.sm.smCount;
    }
    require(multiprocessors <= allMultiprocessors(), kBadSplit);
    *description = Description::makePublished(nullptr, multiprocessors)->handle();
  });
}

OCELOT_API CUresult cuGreenCtxCreate(CUgreenCtx* green, CUdevResourceDesc description,
                                     CUdevice device, unsigned flags) {
  return driverCall(__func__, [&] {
    require(green != nullptr && flags == CU_GREEN_CTX_DEFAULT_STREAM);
    *green = GreenContext::create(device, Description::of(description)->multiprocessors);
  });
}

OCELOT_API CUresult cuGreenCtxDestroy(CUgreenCtx green) {
  return driverCall(__func__, [&] { GreenContext::of(green)->destroy(); });
}

OCELOT_API CUresult cuCtxFromGreenCtx(CUcontext* context, CUgreenCtx green) {
  return driverCall(__func__, [&] { required(context) = contextOf(green); });
}

OCELOT_API CUresult cuGreenCtxGetId(CUgreenCtx green, unsigned long long* id) {
  return driverCall(__func__, [&] {
    if (green != nullptr) return cuCtxGetId(contextOf(green), id);
    require(GreenContext::behind(Context::current()) != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    return cuCtxGetId(nullptr, id);
  });
}

OCELOT_API CUresult cuGreenCtxRecordEvent(CUgreenCtx green, CUevent event) {
  return driverCall(__func__, [&] { return cuCtxRecordEvent(contextOf(green), event); });
}

OCELOT_API CUresult cuGreenCtxWaitEvent(CUgreenCtx green, CUevent event) {
  return driverCall(__func__, [&] { return cuCtxWaitEvent(contextOf(green), event); });
}

OCELOT_API CUresult cuGreenCtxStreamCreate(CUstream* stream, CUgreenCtx green, unsigned flags,
                                           int priority) {
  return driverCall(__func__, [&] {
    require(stream != nullptr && flags == CU_STREAM_NON_BLOCKING);
    *stream = GreenContext::of(green)
                  ->context()
                  .createStream(Stream::Kind::NonBlocking, priority)
                  ->handle();
  });
}

OCELOT_API CUresult cuStreamGetGreenCtx(CUstream stream, CUgreenCtx* green) {
  return driverCall(__func__, [&] { required(green) = greenOf(*Stream::of(stream)); });
}

OCELOT_API CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green) {
  return driverCall(__func__, [&] {
    storeIfWanted(context, Stream::of(stream)->context().base().handle());
    storeIfWanted(green, greenOf(*Stream::of(stream)));
  });
}

// Affinity needs NVIDIA's multi-process service.
OCELOT_API CUresult cuDeviceGetExecAffinitySupport(int* supported, CUexecAffinityType type,
                                                   CUdevice device) {
  return driverCall(__func__, [&] {
    requireDevice(device);
    require(type == CU_EXEC_AFFINITY_TYPE_SM_COUNT);
    required(supported) = 0;
  });
}

OCELOT_API CUresult cuCtxGetExecAffinity(CUexecAffinityParam* affinity, CUexecAffinityType type) {
  return driverCall(__func__, [&] {
    require(type == CU_EXEC_AFFINITY_TYPE_SM_COUNT, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
    required(affinity) = {type, {{multiprocessorsOf(Context::current())}}};
  });
}
