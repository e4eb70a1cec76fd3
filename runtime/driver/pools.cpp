// The stream-ordered allocator.
#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/graphs/capture.h"
#include "runtime/graphs/graph.h"
#include "runtime/machine.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/pool.h"

using namespace ocelot::runtime;
using ocelot::AllocationKind;

namespace {

Location memoryOf(CUdevice device) {
  requireDevice(device);
  return {AllocationKind::Device, device};
}

CUdeviceptr allocateInStream(size_t bytes, const std::shared_ptr<MemoryPool>& pool,
                             CUstream handle) {
  const std::shared_ptr<Stream> stream = Stream::of(handle);
  require(pool->importOf == 0);
  if (bytes == 0) return 0;
  if (!isCapturing(*stream)) {
    forbidIfCapturing(*stream);
    return allocations().allocateFrom(pool, *stream, bytes);
  }
  if (pool->kind() != AllocationKind::Device) failUnsupported("capturing a host allocation");
  const std::shared_ptr<GraphMemory> memory =
      GraphMemory::create(bytes, *pool->device(), pool->rights());
  captureNode(*stream, AllocateNode{memory});
  return memory->address();
}

}  // namespace

OCELOT_API CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  return driverCall(__func__, [&] {
    require(address != nullptr);
    const auto device = static_cast<CUdevice>(Stream::of(stream)->context().device());
    *address = allocateInStream(bytes, MemoryPool::currentFor(memoryOf(device)), stream);
  });
}

OCELOT_API CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                            CUstream stream) {
  return driverCall(__func__, [&] {
    require(address != nullptr);
    *address = allocateInStream(bytes, MemoryPool::of(pool), stream);
  });
}

OCELOT_API CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Stream> stream = Stream::of(handle);
    if (address == 0) return;
    if (isCapturing(*stream)) return captureNode(*stream, FreeNode{GraphMemory::at(address)});
    allocations().freeInOrder(address, *stream);
  });
}

OCELOT_API CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return driverCall(__func__, [&] {
    require(pool != nullptr);
    const CUmemPoolProps& p = required(properties);
    *pool = MemoryPool::makePublished(nullptr, locationOf(p.location, p.allocType), p)->handle();
  });
}

OCELOT_API CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return driverCall(__func__, [&] { MemoryPool::of(pool)->destroy(); });
}

OCELOT_API CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t bytes) {
  return driverCall(__func__, [&] { MemoryPool::of(pool)->trimTo(bytes); });
}

OCELOT_API CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute which,
                                          void* value) {
  return driverCall(__func__, [&] { MemoryPool::of(pool)->getAttribute(which, value); });
}

OCELOT_API CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute which,
                                          void* value) {
  return driverCall(__func__, [&] { MemoryPool::of(pool)->setAttribute(which, value); });
}

OCELOT_API CUresult cuMemPoolGetAccess(CUmemAccess_flags* flags, CUmemoryPool pool,
                                       CUmemLocation* from) {
  return driverCall(__func__,
                    [&] { required(flags) = MemoryPool::of(pool)->access(required(from)); });
}

OCELOT_API CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* list,
                                       size_t count) {
  return driverCall(__func__, [&] {
    for (const CUmemAccessDesc& access : listOf(list, count))
      MemoryPool::of(pool)->setAccess(access);
  });
}

OCELOT_API CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return driverCall(__func__,
                    [&] { required(pool) = MemoryPool::defaultFor(memoryOf(device))->handle(); });
}

OCELOT_API CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return driverCall(__func__,
                    [&] { required(pool) = MemoryPool::currentFor(memoryOf(device))->handle(); });
}

OCELOT_API CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  return driverCall(__func__, [&] { MemoryPool::of(pool)->makeCurrentFor(memoryOf(device)); });
}

OCELOT_API CUresult cuMemGetDefaultMemPool(CUmemoryPool* pool, CUmemLocation* location,
                                           CUmemAllocationType type) {
  return driverCall(__func__, [&] {
    required(pool) = MemoryPool::defaultFor(locationOf(required(location), type))->handle();
  });
}

OCELOT_API CUresult cuMemGetMemPool(CUmemoryPool* pool, CUmemLocation* location,
                                    CUmemAllocationType type) {
  return driverCall(__func__, [&] {
    required(pool) = MemoryPool::currentFor(locationOf(required(location), type))->handle();
  });
}

OCELOT_API CUresult cuMemSetMemPool(CUmemLocation* location, CUmemAllocationType type,
                                    CUmemoryPool pool) {
  return driverCall(__func__, [&] {
    MemoryPool::of(pool)->makeCurrentFor(locationOf(required(location), type));
  });
}
