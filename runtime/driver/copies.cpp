#include <algorithm>
#include <bit>
#include <vector>

#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/graphs/capture.h"
#include "runtime/memory/transfer.h"
#include "runtime/textures/array_copies.h"

using namespace ocelot::runtime;

namespace {

Copy planarCopy(const CUDA_MEMCPY2D& c) {
  return copyFrom({.srcXInBytes = c.srcXInBytes,
                   .srcY = c.srcY,
                   .srcMemoryType = c.srcMemoryType,
                   .srcHost = c.srcHost,
                   .srcDevice = c.srcDevice,
                   .srcArray = c.srcArray,
                   .srcPitch = c.srcPitch,
                   .dstXInBytes = c.dstXInBytes,
                   .dstY = c.dstY,
                   .dstMemoryType = c.dstMemoryType,
                   .dstHost = c.dstHost,
                   .dstDevice = c.dstDevice,
                   .dstArray = c.dstArray,
                   .dstPitch = c.dstPitch,
                   .WidthInBytes = c.WidthInBytes,
                   .Height = c.Height,
                   .Depth = 1});
}

Copy deviceCopy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return linearCopy(to, Place::Device, from, Place::Device, bytes);
}

Copy peerCopy(CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext,
              size_t bytes) {
  Context::of(toContext);
  Context::of(fromContext);
  return deviceCopy(to, from, bytes);
}

template <class Element>
Fill fillWith(Element value, CUdeviceptr to, size_t width, size_t height = 1, size_t pitch = 0) {
  return planarFill(to, pitch, value, sizeof value, width, height);
}

struct BatchCopy {
  Copy copy;
  CallForm form;
};

// A batch is refused as a whole, and needs a stream other than the legacy one.
void transferBatch(const std::vector<BatchCopy>& copies, CUstream handle) {
  const std::shared_ptr<Stream> stream = Stream::of(handle);
  require(!copies.empty() && stream->kind() != Stream::Kind::Legacy);
  require(!isCapturing(*stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  for (const auto& [copy, form] : copies) validate(copy);
  for (const auto& [copy, form] : copies) transfer(copy, handle, form);
}

CallForm formOf(CUmemcpySrcAccessOrder order) {
  switch (order) {
    case CU_MEMCPY_SRC_ACCESS_ORDER_STREAM: return CallForm::ReadInStreamOrder;
    case CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL: return CallForm::ReadDuringCall;
    case CU_MEMCPY_SRC_ACCESS_ORDER_ANY: return CallForm::Async;
    default: fail(CUDA_ERROR_INVALID_VALUE);
  }
}

size_t elementBytesOf(const CUmemcpy3DOperand& operand) {
  return operand.type == CU_MEMCPY_OPERAND_TYPE_ARRAY
             ? regionOf(operand.op.array.array).elementBytes
             : 1;
}

Region batchSide(const CUmemcpy3DOperand& operand, const Extent& extent, size_t elementBytes) {
  if (operand.type == CU_MEMCPY_OPERAND_TYPE_ARRAY) {
    const CUoffset3D& at = operand.op.array.offset;
    return boxInArray(operand.op.array.array, at.x * elementBytes, at.y, at.z, extent);
  }
  require(operand.type == CU_MEMCPY_OPERAND_TYPE_POINTER);
  const auto& linear = operand.op.ptr;
  const size_t pitch = linear.rowLength != 0 ? linear.rowLength * elementBytes : extent.width;
  const size_t rows = linear.layerHeight != 0 ? linear.layerHeight : extent.height;
  require(pitch >= extent.width && rows >= extent.height);
  return {linear.ptr, Place::Any, pitch, pitch * rows};
}

Copy batchCopy(const CUDA_MEMCPY3D_BATCH_OP& item) {
  const size_t elementBytes = std::max(elementBytesOf(item.src), elementBytesOf(item.dst));
  const Extent extent{item.extent.width * elementBytes, item.extent.height, item.extent.depth};
  return {batchSide(item.dst, extent, elementBytes), batchSide(item.src, extent, elementBytes),
          extent};
}

}  // namespace

// Defines a call and its asynchronous form, which has a stream after the same parameters.
#define TRANSFER(name, asyncName, work, ...)                                        \
  OCELOT_API CUresult name(__VA_ARGS__) {                                           \
    return driverCall(__func__, [&] { transfer(work, nullptr, CallForm::Plain); }); \
  }                                                                                 \
  OCELOT_API CUresult asyncName(__VA_ARGS__, CUstream stream) {                     \
    return driverCall(__func__, [&] { transfer(work, stream, CallForm::Async); });  \
  }

// clang-format off
TRANSFER(cuMemcpy, cuMemcpyAsync, linearCopy(to, Place::Any, from, Place::Any, bytes),
         CUdeviceptr to, CUdeviceptr from, size_t bytes)
TRANSFER(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2,
         linearCopy(to, Place::Device, addressOf(from), Place::Host, bytes),
         CUdeviceptr to, const void* from, size_t bytes)
TRANSFER(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2,
         linearCopy(addressOf(to), Place::Host, from, Place::Device, bytes),
         void* to, CUdeviceptr from, size_t bytes)
TRANSFER(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, deviceCopy(to, from, bytes),
         CUdeviceptr to, CUdeviceptr from, size_t bytes)
TRANSFER(cuMemcpyPeer, cuMemcpyPeerAsync, peerCopy(to, toContext, from, fromContext, bytes),
         CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext, size_t bytes)
TRANSFER(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, planarCopy(required(copy)), const CUDA_MEMCPY2D* copy)
TRANSFER(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, copyFrom(required(copy)), const CUDA_MEMCPY3D* copy)
TRANSFER(cuMemcpy3DPeer, cuMemcpy3DPeerAsync,
         copyFrom(std::bit_cast<CUDA_MEMCPY3D>(required(copy))), const CUDA_MEMCPY3D_PEER* copy)

TRANSFER(cuMemsetD8_v2, cuMemsetD8Async, fillWith(value, to, count),
         CUdeviceptr to, unsigned char value, size_t count)
TRANSFER(cuMemsetD16_v2, cuMemsetD16Async, fillWith(value, to, count),
         CUdeviceptr to, unsigned short value, size_t count)
TRANSFER(cuMemsetD32_v2, cuMemsetD32Async, fillWith(value, to, count),
         CUdeviceptr to, unsigned value, size_t count)
TRANSFER(cuMemsetD2D8_v2, cuMemsetD2D8Async, fillWith(value, to, width, height, pitch),
         CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height)
TRANSFER(cuMemsetD2D16_v2, cuMemsetD2D16Async, fillWith(value, to, width, height, pitch),
         CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height)
TRANSFER(cuMemsetD2D32_v2, cuMemsetD2D32Async, fillWith(value, to, width, height, pitch),
         CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height)
// clang-format on

OCELOT_API CUresult cuMemcpyBatchAsync_v2(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes,
                                          size_t count, CUmemcpyAttributes* attributes,
                                          size_t* firstCopies, size_t attributeCount,
                                          CUstream stream) {
  return driverCall(__func__, [&] {
    require(to != nullptr && from != nullptr && sizes != nullptr && attributes != nullptr);
    require(attributeCount > 0 && attributeCount <= count && required(firstCopies) == 0);
    std::vector<BatchCopy> copies;
    for (size_t i = 0, which = 0; i < count; ++i) {
      while (which + 1 < attributeCount && firstCopies[which + 1] <= i) ++which;
      copies.push_back({linearCopy(to[i], Place::Any, from[i], Place::Any, sizes[i]),
                        formOf(attributes[which].srcAccessOrder)});
    }
    transferBatch(copies, stream);
  });
}

OCELOT_API CUresult cuMemcpy3DBatchAsync_v2(size_t count, CUDA_MEMCPY3D_BATCH_OP* items,
                                            unsigned long long flags, CUstream stream) {
  return driverCall(__func__, [&] {
    require(flags == 0);
    std::vector<BatchCopy> copies;
    for (const CUDA_MEMCPY3D_BATCH_OP& item : listOf(items, count)) {
      copies.push_back({batchCopy(item), formOf(item.srcAccessOrder)});
    }
    transferBatch(copies, stream);
  });
}
