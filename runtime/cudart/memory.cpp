#include "runtime/code/registry.h"
#include "runtime/contexts/context.h"
#include "runtime/cudart/face.h"
#include "runtime/memory/allocations.h"

using namespace ocelot::runtime;
using ocelot::AllocationKind;

namespace {

// Unlike the driver, the runtime grants an empty allocation, as a null pointer.
template <class Allocate>
void allocateUnlessEmpty(void** pointer, size_t bytes, const Allocate& allocate) {
  Context::current();
  required(pointer) = nullptr;
  if (bytes != 0) allocate();
}

void allocateDevice(void** pointer, size_t bytes) {
  allocateUnlessEmpty(pointer, bytes, [&] { check(cuMemAlloc_v2, pointer, bytes); });
}

}  // namespace

OCELOT_API cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return runtimeCall(__func__, [&] { allocateDevice(pointer, bytes); });
}

OCELOT_API cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return runtimeCall(__func__, [&] {
    required(pitch) = height == 0 ? 0 : pitchFor(width);
    allocateDevice(pointer, checkedProduct(*pitch, height));
  });
}

OCELOT_API cudaError_t cudaMalloc3D(cudaPitchedPtr* volume, cudaExtent extent) {
  return runtimeCall(__func__, [&] {
    required(volume) = {nullptr, 0, extent.width, extent.height};
    return cudaMallocPitch(&volume->ptr, &volume->pitch, extent.width,
                           checkedProduct(extent.height, extent.depth));
  });
}

OCELOT_API cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return runtimeCall(__func__, [&] {
    allocateUnlessEmpty(pointer, bytes, [&] { check(cuMemAllocManaged, pointer, bytes, flags); });
  });
}

OCELOT_API cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return runtimeCall(__func__, [&] { return cuMemHostAlloc(pointer, bytes, 0); });
}

OCELOT_API cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return runtimeCall(__func__, [&] {
    required(address) = pointerTo(registry().variable(Context::current(), symbol).address);
  });
}

OCELOT_API cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return runtimeCall(
      __func__, [&] { required(size) = registry().variable(Context::current(), symbol).size; });
}

OCELOT_API cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes,
                                                const void* pointer) {
  return runtimeCall(__func__, [&] {
    void* const same = const_cast<void*>(pointer);
    const std::optional<Block> block = allocations().find(addressOf(pointer));
    required(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, same};
    if (!block) return;
    const auto device = static_cast<int>(block->device);
    if (block->kind == AllocationKind::Managed) {
      *attributes = {cudaMemoryTypeManaged, device, same, same};
    } else if (block->isHostMemory()) {
      *attributes = {cudaMemoryTypeHost, device, same, same};
    } else {
      *attributes = {cudaMemoryTypeDevice, device};
      // It stays null if the current device has no access.
      callTwin(cuPointerGetAttribute, static_cast<void*>(&attributes->devicePointer),
               CU_POINTER_ATTRIBUTE_DEVICE_POINTER, pointer);
    }
  });
}
