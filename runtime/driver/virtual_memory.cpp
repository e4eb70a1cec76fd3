#include "runtime/memory/virtual_memory.h"

#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/machine.h"

using namespace ocelot::runtime;

namespace {

std::shared_ptr<PhysicalMemory> memoryOf(CUmemGenericAllocationHandle handle) {
  return PhysicalMemory::of(pointerTo(handle));
}

CUmemGenericAllocationHandle handOut(const std::shared_ptr<PhysicalMemory>& memory) {
  memory->retain(1);
  return addressOf(memory->handle());
}

void requireDescriptor(CUmemAllocationHandleType type) {
  require(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
}

}  // namespace

OCELOT_API CUresult cuMemGetAllocationGranularity(size_t* bytes,
                                                  const CUmemAllocationProp* properties,
                                                  CUmemAllocationGranularity_flags) {
  return driverCall(__func__, [&] {
    requireMappable(required(properties));
    required(bytes) = kMappingGranule;
  });
}

OCELOT_API CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t alignment,
                                        CUdeviceptr hint, unsigned long long flags) {
  return driverCall(__func__, [&] {
    require(address != nullptr && flags == 0);
    *address = virtualMemory().reserve(bytes, alignment, hint);
  });
}

OCELOT_API CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  return driverCall(__func__, [&] { virtualMemory().unreserve(address, bytes); });
}

OCELOT_API CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes,
                                const CUmemAllocationProp* properties, unsigned long long flags) {
  return driverCall(__func__, [&] {
    require(handle != nullptr && flags == 0);
    *handle = handOut(PhysicalMemory::makeListed(bytes, required(properties)));
  });
}

OCELOT_API CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return driverCall(__func__, [&] { memoryOf(handle)->release(1); });
}

OCELOT_API CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle,
                                                void* address) {
  return driverCall(__func__, [&] {
    require(handle != nullptr);
    *handle = handOut(virtualMemory().mappingAt(addressOf(address)).memory);
  });
}

OCELOT_API CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                           CUmemGenericAllocationHandle handle) {
  return driverCall(__func__, [&] { required(properties) = memoryOf(handle)->properties(); });
}

OCELOT_API CUresult cuMemExportToShareableHandle(void* descriptor,
                                                 CUmemGenericAllocationHandle handle,
                                                 CUmemAllocationHandleType type,
                                                 unsigned long long flags) {
  return driverCall(__func__, [&] {
    requireDescriptor(type);
    require(descriptor != nullptr && flags == 0);
    *static_cast<int*>(descriptor) = memoryOf(handle)->exportDescriptor();
  });
}

OCELOT_API CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle,
                                                   void* descriptor,
                                                   CUmemAllocationHandleType type) {
  return driverCall(__func__, [&] {
    requireDescriptor(type);
    require(handle != nullptr);
    *handle = handOut(PhysicalMemory::makeListed(static_cast<int>(addressOf(descriptor)),
                                                 static_cast<int>(Context::currentDevice())));
  });
}

OCELOT_API CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                             CUmemGenericAllocationHandle handle, unsigned long long flags) {
  return driverCall(__func__, [&] {
    require(flags == 0);
    require(offset == 0, CUDA_ERROR_NOT_SUPPORTED);
    virtualMemory().map(address, bytes, memoryOf(handle));
  });
}

OCELOT_API CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  return driverCall(__func__, [&] { virtualMemory().unmap(address, bytes); });
}

OCELOT_API CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* list,
                                   size_t count) {
  return driverCall(__func__, [&] {
    require(count > 0);
    for (const CUmemAccessDesc& access : listOf(list, count)) {
      virtualMemory().setAccess(address, bytes, access);
    }
  });
}

OCELOT_API CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location,
                                   CUdeviceptr address) {
  return driverCall(__func__, [&] {
    const bool forHost = isHost(required(location));
    const VirtualMemory::Mapping mapping = virtualMemory().mappingAt(address);
    required(flags) = forHost ? mapping.hostAccess : accessOf(mapping.rights, location->id);
  });
}
