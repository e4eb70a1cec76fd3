#include "runtime/memory/location.h"

#include "runtime/machine.h"

namespace ocelot::runtime {

Location locationOf(const CUmemLocation& location, CUmemAllocationType type) {
  const bool managed = type == CU_MEM_ALLOCATION_TYPE_MANAGED;
  require(managed || type == CU_MEM_ALLOCATION_TYPE_PINNED);
  if (location.type == CU_MEM_LOCATION_TYPE_DEVICE) {
    requireDevice(location.id, CUDA_ERROR_INVALID_VALUE);
    return {managed ? AllocationKind::Managed : AllocationKind::Device, location.id};
  }
  require(managed || isHost(location));
  return {managed ? AllocationKind::Managed : AllocationKind::Pinned, -1};
}

bool isHost(const CUmemLocation& location) {
  if (location.type == CU_MEM_LOCATION_TYPE_DEVICE) {
    requireDevice(location.id);
    return false;
  }
  require(location.type == CU_MEM_LOCATION_TYPE_HOST ||
          (location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA && location.id == 0));
  return true;
}

CUmemAccess_flags accessOf(const executive::AccessRights& rights, unsigned device) {
  if (rights.mayWrite(device)) return CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  return rights.mayRead(device) ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

void grant(executive::AccessRights& rights, unsigned device, CUmemAccess_flags access) {
  const bool writes = access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  const bool reads = writes || access == CU_MEM_ACCESS_FLAGS_PROT_READ;
  require(reads || access == CU_MEM_ACCESS_FLAGS_PROT_NONE);
  rights.set(device, reads, writes);
}

}  // namespace ocelot::runtime
