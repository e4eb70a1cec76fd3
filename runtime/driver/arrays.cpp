// Arrays, and the copies to and from their first rows.
#include "runtime/call.h"
#include "runtime/memory/transfer.h"
#include "runtime/textures/array.h"
#include "runtime/textures/array_copies.h"

using namespace ocelot::runtime;

namespace {

// The one-dimensional copies reach only an array's first row.
Copy rowCopy(const CopySide& to, const CopySide& from, size_t bytes) {
  return copyFrom(describeCopy(to, from, {bytes}));
}

Copy toArray(CUarray to, size_t offset, ocelot::Address from, Place place, size_t bytes) {
  return rowCopy(inArray(to).at(offset), inMemory(from, place), bytes);
}

Copy fromArray(ocelot::Address to, Place place, CUarray from, size_t offset, size_t bytes) {
  return rowCopy(inMemory(to, place), inArray(from).at(offset), bytes);
}

// No array is sparse, has deferred mapping, or has planes. A GPU gives this answer for the others.
template <class Kind>
CUresult refuseOrdinary(const char* name, const void* handle) {
  return driverCall(name, [&] {
    Kind::of(handle);
    return CUDA_ERROR_INVALID_VALUE;
  });
}

}  // namespace

OCELOT_API CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* description) {
  return driverCall(__func__, [&] {
    CUarray& result = required(array);
    result = Array::create(required(description));
  });
}

OCELOT_API CUresult cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* description) {
  return driverCall(__func__, [&] {
    const auto [width, height, format, channels] = required(description);
    const CUDA_ARRAY3D_DESCRIPTOR whole{width, height, 0, format, channels, 0};
    return cuArray3DCreate_v2(array, &whole);
  });
}

OCELOT_API CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR* description, CUarray array) {
  return driverCall(__func__, [&] { required(description) = Array::of(array)->description(); });
}

OCELOT_API CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR* description, CUarray array) {
  return driverCall(__func__, [&] {
    const CUDA_ARRAY3D_DESCRIPTOR whole = Array::of(array)->description();
    required(description) = {whole.Width, whole.Height, whole.Format, whole.NumChannels};
  });
}

OCELOT_API CUresult cuArrayDestroy(CUarray array) {
  return driverCall(__func__, [&] { Array::of(array)->destroy(); });
}

OCELOT_API CUresult cuMipmappedArrayCreate(CUmipmappedArray* array,
                                           const CUDA_ARRAY3D_DESCRIPTOR* description,
                                           unsigned levels) {
  return driverCall(__func__, [&] {
    CUmipmappedArray& result = required(array);
    result = MipmappedArray::create(required(description), levels);
  });
}

OCELOT_API CUresult cuMipmappedArrayGetLevel(CUarray* level, CUmipmappedArray array,
                                             unsigned index) {
  return driverCall(__func__, [&] { required(level) = MipmappedArray::of(array)->level(index); });
}

OCELOT_API CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) {
  return driverCall(__func__, [&] { MipmappedArray::of(array)->destroy(); });
}

OCELOT_API CUresult cuArrayGetPlane(CUarray*, CUarray array, unsigned) {
  return refuseOrdinary<Array>(__func__, array);
}

OCELOT_API CUresult cuArrayGetSparseProperties(CUDA_ARRAY_SPARSE_PROPERTIES*, CUarray array) {
  return refuseOrdinary<Array>(__func__, array);
}

OCELOT_API CUresult cuArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS*, CUarray array,
                                                 CUdevice) {
  return refuseOrdinary<Array>(__func__, array);
}

OCELOT_API CUresult cuMipmappedArrayGetSparseProperties(CUDA_ARRAY_SPARSE_PROPERTIES*,
                                                        CUmipmappedArray array) {
  return refuseOrdinary<MipmappedArray>(__func__, array);
}

OCELOT_API CUresult cuMipmappedArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS*,
                                                          CUmipmappedArray array, CUdevice) {
  return refuseOrdinary<MipmappedArray>(__func__, array);
}

#define COPY(name, stream, form, copy, ...)                                       \
  OCELOT_API CUresult name(__VA_ARGS__) {                                         \
    return driverCall(__func__, [&] { transfer(copy, stream, CallForm::form); }); \
  }

// clang-format off
COPY(cuMemcpyHtoA_v2, nullptr, Plain, toArray(to, offset, addressOf(from), Place::Host, bytes),
     CUarray to, size_t offset, const void* from, size_t bytes)
COPY(cuMemcpyHtoAAsync_v2, stream, Async, toArray(to, offset, addressOf(from), Place::Host, bytes),
     CUarray to, size_t offset, const void* from, size_t bytes, CUstream stream)
COPY(cuMemcpyDtoA_v2, nullptr, Plain, toArray(to, offset, from, Place::Device, bytes),
     CUarray to, size_t offset, CUdeviceptr from, size_t bytes)
COPY(cuMemcpyAtoH_v2, nullptr, Plain, fromArray(addressOf(to), Place::Host, from, offset, bytes),
     void* to, CUarray from, size_t offset, size_t bytes)
COPY(cuMemcpyAtoHAsync_v2, stream, Async, fromArray(addressOf(to), Place::Host, from, offset, bytes),
     void* to, CUarray from, size_t offset, size_t bytes, CUstream stream)
COPY(cuMemcpyAtoD_v2, nullptr, Plain, fromArray(to, Place::Device, from, offset, bytes),
     CUdeviceptr to, CUarray from, size_t offset, size_t bytes)
COPY(cuMemcpyAtoA_v2, nullptr, Plain,
     rowCopy(inArray(to).at(toOffset), inArray(from).at(fromOffset), bytes),
     CUarray to, size_t toOffset, CUarray from, size_t fromOffset, size_t bytes)
// clang-format on
