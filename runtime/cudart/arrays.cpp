#include <algorithm>

#include "runtime/cudart/channels.h"
#include "runtime/memory/transfer.h"
#include "runtime/textures/array.h"
#include "runtime/textures/array_copies.h"

using namespace ocelot::runtime;

namespace {

CUDA_ARRAY3D_DESCRIPTOR descriptionOf(const cudaChannelFormatDesc* channels, cudaExtent extent,
                                      unsigned flags) {
  const NamedFormat format = driverFormOf(required(channels));
  return {extent.width, extent.height, extent.depth, format.name, format.channels, flags};
}

// The direction of a copy says later where linear memory is.
CopySide arrayAt(cudaArray_const_t array, size_t x, size_t y) {
  return inArray(asTwin<CUarray>(static_cast<const void*>(array))).at(x, y);
}
CopySide linear(const void* memory, size_t pitch = 0) {
  return inMemory(addressOf(memory), Place::Any, pitch);
}

void direct(CopySide& to, CopySide& from, cudaMemcpyKind kind) {
  const Direction direction = directionOf(kind);
  require(
      !(to.array && direction.to == Place::Host) && !(from.array && direction.from == Place::Host),
      cudaErrorInvalidMemcpyDirection);
  to.place = direction.to;
  from.place = direction.from;
}

Copy boxCopy(const CopySide& to, const CopySide& from, const Extent& extent) {
  for (const CopySide* side : {&to, &from}) {
    require(side->array || extent.height <= 1 || extent.width <= side->pitch,
            cudaErrorInvalidPitchValue);
  }
  return copyFrom(describeCopy(to, from, extent));
}

// Walks through bytes that go on from the end of one row of an array to the start of the next.
class Cursor {
 public:
  Cursor(const CopySide& start, size_t bytes) : side_(start) {
    if (!start.array) return;
    const Extent extent = regionOf(*start.array).extent;
    const size_t total = extent.width * extent.height;
    require(start.x <= total && start.y < extent.height && bytes <= total &&
            start.y * extent.width + start.x <= total - bytes);
    rowBytes_ = extent.width;
    advance(0);
  }

  size_t restOfRow() const { return side_.array ? rowBytes_ - side_.x : ~size_t{0}; }
  bool hasRowsOf(size_t bytes) const { return !side_.array || bytes == rowBytes_; }

  CopySide take(const Extent& extent) {
    side_.pitch = extent.width;
    const CopySide taken = side_;
    advance(extent.width * extent.height);
    return taken;
  }

 private:
  void advance(size_t bytes) {
    if (side_.array) {
      side_.y += (side_.x + bytes) / rowBytes_;
      side_.x = (side_.x + bytes) % rowBytes_;
    } else {
      side_.address += bytes;
    }
  }

  CopySide side_;
  size_t rowBytes_ = 0;
};

void copyRun(CopySide to, CopySide from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream,
             CallForm form) {
  direct(to, from, kind);
  if (bytes == 0) return;
  Cursor destination(to, bytes), source(from, bytes);
  while (bytes != 0) {
    Extent piece{std::min({bytes, destination.restOfRow(), source.restOfRow()})};
    if (destination.hasRowsOf(piece.width) && source.hasRowsOf(piece.width)) {
      piece.height = bytes / piece.width;
    }
    transfer(boxCopy(destination.take(piece), source.take(piece), piece), stream, form);
    bytes -= piece.width * piece.height;
  }
}

void copyBox(CopySide to, CopySide from, size_t width, size_t height, cudaMemcpyKind kind,
             cudaStream_t stream, CallForm form) {
  direct(to, from, kind);
  transfer(boxCopy(to, from, {width, height}), stream, form);
}

}  // namespace

OCELOT_API cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channels,
                                         cudaExtent extent, unsigned flags) {
  return runtimeCall(__func__, [&] {
    const CUDA_ARRAY3D_DESCRIPTOR description = descriptionOf(channels, extent, flags);
    return callTwin(cuArray3DCreate_v2, array, &description);
  });
}

OCELOT_API cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channels,
                                       size_t width, size_t height, unsigned flags) {
  return runtimeCall(__func__,
                     [&] { return cudaMalloc3DArray(array, channels, {width, height, 0}, flags); });
}

OCELOT_API cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* array,
                                                const cudaChannelFormatDesc* channels,
                                                cudaExtent extent, unsigned levels,
                                                unsigned flags) {
  return runtimeCall(__func__, [&] {
    const CUDA_ARRAY3D_DESCRIPTOR description = descriptionOf(channels, extent, flags);
    return callTwin(cuMipmappedArrayCreate, array, &description, levels);
  });
}

OCELOT_API cudaError_t cudaFreeArray(cudaArray_t array) {
  return runtimeCall(__func__,
                     [&] { return array != nullptr ? callTwin(cuArrayDestroy, array) : 0; });
}

OCELOT_API cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
  return runtimeCall(
      __func__, [&] { return array != nullptr ? callTwin(cuMipmappedArrayDestroy, array) : 0; });
}

OCELOT_API cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* channels, cudaExtent* extent,
                                        unsigned* flags, cudaArray_t array) {
  return runtimeCall(__func__, [&] {
    const CUDA_ARRAY3D_DESCRIPTOR description = Array::of(array)->description();
    storeIfWanted(channels, channelsOf({description.Format, description.NumChannels}));
    storeIfWanted(extent, {description.Width, description.Height, description.Depth});
    storeIfWanted(flags, description.Flags);
  });
}

OCELOT_API cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* channels,
                                          cudaArray_const_t array) {
  return runtimeCall(__func__, [&] {
    return cudaArrayGetInfo(&required(channels), nullptr, nullptr, const_cast<cudaArray_t>(array));
  });
}

OCELOT_FORWARD(cudaGetMipmappedArrayLevel, cuMipmappedArrayGetLevel, 3)
OCELOT_FORWARD(cudaArrayGetPlane, cuArrayGetPlane, 3)
OCELOT_FORWARD(cudaArrayGetSparseProperties, cuArrayGetSparseProperties, 2)
OCELOT_FORWARD(cudaArrayGetMemoryRequirements, cuArrayGetMemoryRequirements, 3)
OCELOT_FORWARD(cudaMipmappedArrayGetSparseProperties, cuMipmappedArrayGetSparseProperties, 2)
OCELOT_FORWARD(cudaMipmappedArrayGetMemoryRequirements, cuMipmappedArrayGetMemoryRequirements, 3)

#define UNWRAP(...) __VA_ARGS__
#define PLAIN_COPY(name, copy, arguments, ...)                                                     \
  OCELOT_API cudaError_t name(__VA_ARGS__, cudaMemcpyKind kind) {                                  \
    return runtimeCall(__func__, [&] { copy(UNWRAP arguments, kind, nullptr, CallForm::Plain); }); \
  }
#define BOTH_COPIES(name, copy, arguments, ...)                                                   \
  PLAIN_COPY(name, copy, arguments, __VA_ARGS__)                                                  \
  OCELOT_API cudaError_t name##Async(__VA_ARGS__, cudaMemcpyKind kind, cudaStream_t stream) {     \
    return runtimeCall(__func__, [&] { copy(UNWRAP arguments, kind, stream, CallForm::Async); }); \
  }

// clang-format off
BOTH_COPIES(cudaMemcpyToArray, copyRun, (arrayAt(to, x, y), linear(from), bytes),
            cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes)
BOTH_COPIES(cudaMemcpyFromArray, copyRun, (linear(to), arrayAt(from, x, y), bytes),
            void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes)
PLAIN_COPY(cudaMemcpyArrayToArray, copyRun, (arrayAt(to, toX, toY), arrayAt(from, x, y), bytes),
           cudaArray_t to, size_t toX, size_t toY, cudaArray_const_t from, size_t x, size_t y,
           size_t bytes)
BOTH_COPIES(cudaMemcpy2DToArray, copyBox, (arrayAt(to, x, y), linear(from, pitch), width, height),
            cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
            size_t height)
BOTH_COPIES(cudaMemcpy2DFromArray, copyBox, (linear(to, pitch), arrayAt(from, x, y), width, height),
            void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
            size_t height)
PLAIN_COPY(cudaMemcpy2DArrayToArray, copyBox,
           (arrayAt(to, toX, toY), arrayAt(from, x, y), width, height),
           cudaArray_t to, size_t toX, size_t toY, cudaArray_const_t from, size_t x, size_t y,
           size_t width, size_t height)
// clang-format on
