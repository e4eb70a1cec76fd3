// Allocation, host memory, and the attributes of pointers.
#include <algorithm>
#include <cstring>

#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/graphs/capture.h"
#include "runtime/machine.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/pool.h"

using namespace ocelot::runtime;
using ocelot::Address;
using ocelot::AllocationKind;

namespace {

void allocate(CUdeviceptr* address, size_t bytes, AllocationKind kind) {
  Context& context = Context::current();
  require(address != nullptr && bytes != 0);
  *address = allocations().allocate(context, bytes, kind);
}

void freeUnlessNull(Address address, std::initializer_list<AllocationKind> kinds) {
  Context::current();
  forbidDuringCapture();
  if (address != 0) allocations().free(address, kinds);
}

Block blockAt(Address address, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  const std::optional<Block> block = allocations().find(address);
  require(block.has_value(), otherwise);
  return *block;
}

template <class T>
void store(void* to, const T& value) {
  require(to != nullptr);
  std::memcpy(to, &value, sizeof value);
}

// The manual's booleans are words.
void store(void* to, bool value) { store(to, unsigned{value}); }

// What kernels of the current device may do there.
CUmemAccess_flags accessAt(Address address) {
  const auto extent = machine().memory.find(address);
  return extent ? accessOf(extent->rights, Context::currentDevice())
                : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

// Memory that CUDA does not know is an empty block, and gives zeros.
void storeAttribute(void* to, CUpointer_attribute which, const Block& block, Address address) {
  const bool known = block.size != 0, managed = block.kind == AllocationKind::Managed;
  const unsigned type = block.isHostMemory() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  switch (which) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return store(to, block.owner());
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return store(to, known ? type : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return store(to, accessAt(address) != 0 ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return store(to, !known || managed || block.isHostMemory() ? address : 0);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: return store(to, block.syncMemops || managed);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID: return store(to, block.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return store(to, managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return store(to, known ? static_cast<int>(block.device) : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: return store(to, block.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE: return store(to, block.size);
    case CU_POINTER_ATTRIBUTE_MAPPED: return store(to, known);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS: return store(to, accessAt(address));
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return store(to, block.pool ? block.pool->handle() : nullptr);
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
      return store<std::uint64_t>(to,
                                  block.pool ? block.pool->handleTypes() : CU_MEM_HANDLE_TYPE_NONE);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE: return store(to, block.allowsLegacyIpc());
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE: return store(to, false);
    case CU_POINTER_ATTRIBUTE_P2P_TOKENS: failUnsupported("CU_POINTER_ATTRIBUTE_P2P_TOKENS");
  }
  fail(CUDA_ERROR_INVALID_VALUE);
}

}  // namespace

OCELOT_API CUresult cuMemGetInfo_v2(size_t* available, size_t* total) {
  return driverCall(__func__, [&] {
    const unsigned device = Context::current().device();
    const std::uint64_t capacity = machine().memory.capacity();
    storeIfWanted(available, capacity - std::min(capacity, machine().memory.used(device)));
    storeIfWanted(total, capacity);
  });
}

OCELOT_API CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  return driverCall(__func__, [&] { allocate(address, bytes, AllocationKind::Device); });
}

OCELOT_API CUresult cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t width,
                                       size_t height, unsigned elementBytes) {
  return driverCall(__func__, [&] {
    require(elementBytes == 4 || elementBytes == 8 || elementBytes == 16);
    required(pitch) = pitchFor(width);
    allocate(address, checkedProduct(*pitch, height), AllocationKind::Device);
  });
}

OCELOT_API CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return driverCall(__func__, [&] {
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    allocate(address, bytes, AllocationKind::Managed);
  });
}

OCELOT_API CUresult cuMemFree_v2(CUdeviceptr address) {
  return driverCall(__func__, [&] {
    freeUnlessNull(address, {AllocationKind::Device, AllocationKind::Managed});
  });
}

OCELOT_API CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return driverCall(__func__, [&] {
    Context& context = Context::current();
    constexpr unsigned kKnown =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
    require((flags & ~kKnown) == 0);
    required(pointer) = nullptr;
    if (bytes == 0) return;
    *pointer = pointerTo(allocations().allocate(context, bytes, AllocationKind::Pinned, flags));
  });
}

OCELOT_API CUresult cuMemAllocHost_v2(void** pointer, size_t bytes) {
  return driverCall(__func__, [&] { return cuMemHostAlloc(pointer, bytes, 0); });
}

OCELOT_API CUresult cuMemFreeHost(void* pointer) {
  return driverCall(__func__,
                    [&] { freeUnlessNull(addressOf(pointer), {AllocationKind::Pinned}); });
}

OCELOT_API CUresult cuMemHostRegister_v2(void* pointer, size_t bytes, unsigned flags) {
  return driverCall(__func__, [&] {
    constexpr unsigned kKnown = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP |
                                CU_MEMHOSTREGISTER_IOMEMORY | CU_MEMHOSTREGISTER_READ_ONLY;
    require((flags & ~kKnown) == 0);
    allocations().registerHost(Context::current(), addressOf(pointer), bytes, flags);
  });
}

OCELOT_API CUresult cuMemHostUnregister(void* pointer) {
  return driverCall(__func__, [&] {
    Context::current();
    require(pointer != nullptr);
    blockAt(addressOf(pointer), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    allocations().free(addressOf(pointer), {AllocationKind::Registered});
  });
}

OCELOT_API CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* pointer,
                                                 unsigned flags) {
  return driverCall(__func__, [&] {
    Context::current();
    const Block block = blockAt(addressOf(pointer));
    require(flags == 0 && block.isHostMemory());
    required(address) = addressOf(pointer);
  });
}

OCELOT_API CUresult cuMemHostGetFlags(unsigned* flags, void* pointer) {
  return driverCall(__func__, [&] {
    Context::current();
    const Block block = blockAt(addressOf(pointer));
    require(block.isHostMemory());
    required(flags) = block.flags | CU_MEMHOSTALLOC_DEVICEMAP;
  });
}

OCELOT_API CUresult cuMemGetAddressRange_v2(CUdeviceptr* base, size_t* size, CUdeviceptr address) {
  return driverCall(__func__, [&] {
    Context::current();
    const Block block = blockAt(address, CUDA_ERROR_NOT_FOUND);
    storeIfWanted(base, block.address);
    storeIfWanted(size, block.size);
  });
}

OCELOT_API CUresult cuPointerGetAttribute(void* value, CUpointer_attribute which,
                                          CUdeviceptr address) {
  return driverCall(__func__, [&] {
    const Block block = blockAt(address);
    require(which != CU_POINTER_ATTRIBUTE_HOST_POINTER || block.isHostMemory() ||
            block.kind == AllocationKind::Managed);
    require(which != CU_POINTER_ATTRIBUTE_DEVICE_POINTER || accessAt(address) != 0);
    storeAttribute(value, which, block, address);
  });
}

OCELOT_API CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* which,
                                           void** values, CUdeviceptr address) {
  return driverCall(__func__, [&] {
    require(count > 0 && which != nullptr && values != nullptr);
    const Block block = allocations().find(address).value_or(Block{});
    for (unsigned i = 0; i < count; ++i) storeAttribute(values[i], which[i], block, address);
  });
}

OCELOT_API CUresult cuPointerSetAttribute(const void* value, CUpointer_attribute which,
                                          CUdeviceptr address) {
  return driverCall(__func__, [&] {
    require(which == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
    allocations().setSyncMemops(address, required(static_cast<const char*>(value)) != 0);
  });
}
