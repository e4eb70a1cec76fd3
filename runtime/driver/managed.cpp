// Advice, prefetches and attachment for managed memory.
#include <algorithm>

#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/forward.h"
#include "runtime/graphs/capture.h"
#include "runtime/machine.h"
#include "runtime/memory/advice.h"
#include "runtime/memory/allocations.h"

using namespace ocelot::runtime;

namespace {

Block managedBlock(CUdeviceptr address, size_t bytes) {
  Context::current();
  const std::optional<Block> block = allocations().find(address);
  require(block && block->kind == ocelot::AllocationKind::Managed && bytes != 0 &&
          block->contains(address, bytes));
  return *block;
}

CUmemLocation checked(CUmemLocation location) {
  switch (location.type) {
    case CU_MEM_LOCATION_TYPE_DEVICE: requireDevice(location.id); return location;
    case CU_MEM_LOCATION_TYPE_HOST: return {CU_MEM_LOCATION_TYPE_HOST, CU_DEVICE_CPU};
    case CU_MEM_LOCATION_TYPE_HOST_NUMA: require(location.id == 0); return location;
    case CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT: return {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};
    default: fail(CUDA_ERROR_INVALID_VALUE);
  }
}

CUmemLocation placeOf(CUdevice device) {
  return {device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE,
          device};
}

int deviceOf(const CUmemLocation& location) {
  if (location.type == CU_MEM_LOCATION_TYPE_INVALID) return CU_DEVICE_INVALID;
  return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : CU_DEVICE_CPU;
}

void apply(Advice& advice, CUmem_advise what, CUmemLocation location) {
  switch (what) {
    case CU_MEM_ADVISE_SET_READ_MOSTLY: advice.readMostly = true; return;
    case CU_MEM_ADVISE_UNSET_READ_MOSTLY: advice.readMostly = false; return;
    case CU_MEM_ADVISE_SET_PREFERRED_LOCATION: advice.preferred = checked(location); return;
    case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION: advice.preferred = {}; return;
    case CU_MEM_ADVISE_SET_ACCESSED_BY:
    case CU_MEM_ADVISE_UNSET_ACCESSED_BY: {
      const bool set = what == CU_MEM_ADVISE_SET_ACCESSED_BY;
      if (checked(location).type == CU_MEM_LOCATION_TYPE_DEVICE) {
        advice.accessedByDevice[location.id] = set;
      } else {
        advice.accessedByHost = set;
      }
      return;
    }
  }
  fail(CUDA_ERROR_INVALID_VALUE);
}

int scalarAttribute(const Advice& advice, CUmem_range_attribute which) {
  const auto idOf = [](const CUmemLocation& location) {
    return location.type == CU_MEM_LOCATION_TYPE_INVALID ? CU_DEVICE_INVALID : location.id;
  };
  switch (which) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: return advice.readMostly ? 1 : 0;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION: return deviceOf(advice.preferred);
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE: return advice.preferred.type;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID: return idOf(advice.preferred);
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION: return deviceOf(advice.lastPrefetch);
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE: return advice.lastPrefetch.type;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID: return idOf(advice.lastPrefetch);
    default: fail(CUDA_ERROR_INVALID_VALUE);
  }
}

void storeAttribute(void* data, size_t bytes, CUmem_range_attribute which, const Advice& advice) {
  require(data != nullptr && bytes != 0 && bytes % sizeof(int) == 0);
  const std::span values(static_cast<int*>(data), bytes / sizeof(int));
  if (which != CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY) {
    require(values.size() == 1);
    values[0] = scalarAttribute(advice, which);
    return;
  }
  std::ranges::fill(values, CU_DEVICE_INVALID);
  size_t count = 0;
  for (size_t device = 0; device < advice.accessedByDevice.size(); ++device) {
    if (advice.accessedByDevice[device] && count < values.size())
      values[count++] = static_cast<int>(device);
  }
  if (advice.accessedByHost && count < values.size()) values[count] = CU_DEVICE_CPU;
}

void requireBatch(const CUdeviceptr* addresses, const size_t* sizes, size_t count,
                  unsigned long long flags, CUstream handle) {
  const std::shared_ptr<Stream> stream = Stream::of(handle);
  forbidIfCapturing(*stream);
  require(addresses != nullptr && sizes != nullptr && count != 0 && flags == 0 &&
          stream->kind() != Stream::Kind::Legacy);
  for (size_t i = 0; i < count; ++i) managedBlock(addresses[i], sizes[i]);
}

}  // namespace

OCELOT_API CUresult cuMemAdvise_v2(CUdeviceptr address, size_t bytes, CUmem_advise what,
                                   CUmemLocation location) {
  return driverCall(__func__, [&] {
    managedBlock(address, bytes);
    forbidDuringCapture();
    managedAdvice().change(address, bytes, [&](Advice& advice) { apply(advice, what, location); });
  });
}

OCELOT_API CUresult cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise what,
                                CUdevice device) {
  return driverCall(__func__,
                    [&] { return cuMemAdvise_v2(address, bytes, what, placeOf(device)); });
}

OCELOT_API CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes, CUmemLocation location,
                                          unsigned flags, CUstream stream) {
  return driverCall(__func__, [&] {
    forbidIfCapturing(*Stream::of(stream));
    require(flags == 0);
    managedBlock(address, bytes);
    Stream::of(stream)->waitFor({});  // It takes its turn like any work.
    managedAdvice().change(address, bytes,
                           [&](Advice& advice) { advice.lastPrefetch = checked(location); });
  });
}

OCELOT_API CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice device,
                                       CUstream stream) {
  return driverCall(
      __func__, [&] { return cuMemPrefetchAsync_v2(address, bytes, placeOf(device), 0, stream); });
}

// Each location holds from its entry of `firsts` up to the next.
OCELOT_API CUresult cuMemPrefetchBatchAsync(CUdeviceptr* addresses, size_t* sizes, size_t count,
                                            CUmemLocation* locations, size_t* firsts,
                                            size_t locationCount, unsigned long long flags,
                                            CUstream stream) {
  return driverCall(__func__, [&] {
    requireBatch(addresses, sizes, count, flags, stream);
    const std::span starts = listOf(firsts, locationCount);
    require(!starts.empty() && starts.front() == 0 && starts.back() < count &&
            std::ranges::adjacent_find(starts, std::greater_equal()) == starts.end());
    for (const CUmemLocation& location : listOf(locations, locationCount)) checked(location);
    for (size_t i = 0; i < count; ++i) {
      const auto which = std::ranges::upper_bound(starts, i) - starts.begin() - 1;
      check(cuMemPrefetchAsync_v2, addresses[i], sizes[i], locations[which], 0U, stream);
    }
  });
}

// Discarded memory may hold anything afterwards. Here it holds what it did.
OCELOT_API CUresult cuMemDiscardBatchAsync(CUdeviceptr* addresses, size_t* sizes, size_t count,
                                           unsigned long long flags, CUstream stream) {
  return driverCall(__func__, [&] { requireBatch(addresses, sizes, count, flags, stream); });
}

OCELOT_FORWARD(cuMemDiscardAndPrefetchBatchAsync, cuMemPrefetchBatchAsync, 8)

OCELOT_API CUresult cuMemRangeGetAttributes(void** data, size_t* sizes,
                                            CUmem_range_attribute* which, size_t count,
                                            CUdeviceptr address, size_t bytes) {
  return driverCall(__func__, [&] {
    require(data != nullptr && sizes != nullptr && which != nullptr && count != 0);
    managedBlock(address, bytes);
    const Advice advice = managedAdvice().common(address, bytes);
    for (size_t i = 0; i < count; ++i) storeAttribute(data[i], sizes[i], which[i], advice);
  });
}

OCELOT_API CUresult cuMemRangeGetAttribute(void* data, size_t size, CUmem_range_attribute which,
                                           CUdeviceptr address, size_t bytes) {
  return driverCall(
      __func__, [&] { return cuMemRangeGetAttributes(&data, &size, &which, 1, address, bytes); });
}

// As on an H100, host and device may use managed memory at once, whatever it is attached to.
OCELOT_API CUresult cuStreamAttachMemAsync(CUstream handle, CUdeviceptr address, size_t bytes,
                                           unsigned flags) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Stream> stream = Stream::of(handle);
    forbidIfCapturing(*stream);
    forbidDuringCapture();
    const bool legacy = stream->kind() == Stream::Kind::Legacy;
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
            (flags == CU_MEM_ATTACH_SINGLE && !legacy));
    const Block block = managedBlock(address, 1);
    require(block.address == address && (bytes == 0 || bytes == block.size));
  });
}
