#include <algorithm>

#include "ocelot/trace/generator.h"
#include "ocelot/trace/host_events.h"
#include "runtime/call.h"
#include "runtime/code/registry.h"
#include "runtime/contexts/context.h"
#include "runtime/cudart/face.h"
#include "runtime/machine.h"
#include "runtime/memory/transfer.h"
#include "runtime/textures/array_copies.h"

namespace ocelot::runtime {
namespace {

void* partOfSymbol(const void* symbol, size_t bytes, size_t offset, Place claimed,
                   AccessKind access) {
  const Module::Variable variable = registry().variable(Context::current(), symbol);
  if (bytes > variable.size || offset > variable.size - bytes) {
    const CopyEvent::Side part{variable.address + offset, bytes, true}, nothing{};
    const bool writes = access == AccessKind::Write;
    raise(Events::Copies, &Generator::copy,
          {thisCall().name, 0, writes ? part : nothing, writes ? nothing : part});
    fail(CUDA_ERROR_INVALID_VALUE);
  }
  require(claimed != Place::Host, cudaErrorInvalidMemcpyDirection);
  return pointerTo(variable.address + offset);
}

Copy planarCopy(void* destination, size_t destinationPitch, const void* source, size_t sourcePitch,
                size_t width, size_t height, cudaMemcpyKind kind) {
  Copy copy = copyOf(destination, source, width, kind);
  require(height == 0 || width <= std::min(destinationPitch, sourcePitch),
          height == 1 ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue);
  copy.destination.pitch = destinationPitch;
  copy.source.pitch = sourcePitch;
  copy.extent.height = height;
  return copy;
}

Fill volumeFill(const cudaPitchedPtr& volume, int value, const cudaExtent& extent) {
  require(extent.depth <= 1 || extent.height <= volume.ysize);
  Fill fill =
      planarFill(addressOf(volume.ptr), volume.pitch, value, 1, extent.width, extent.height);
  fill.destination.slicePitch = volume.pitch * volume.ysize;
  fill.extent.depth = extent.depth;
  return fill;
}

CopySide sideOf(cudaArray_t array, const cudaPitchedPtr& linear, Place place) {
  require((array == nullptr) != (linear.ptr == nullptr));
  return array != nullptr ? inArray(asTwin<CUarray>(array))
                          : inMemory(addressOf(linear.ptr), place, linear.pitch, linear.ysize);
}

// Once an array takes part, the runtime counts the width and both x coordinates in its elements.
size_t unitOf(const CopySide& to, const CopySide& from) {
  const size_t ofTo = to.array ? regionOf(*to.array).elementBytes : 1;
  const size_t ofFrom = from.array ? regionOf(*from.array).elementBytes : 1;
  require(!to.array || !from.array || ofTo == ofFrom);
  return std::max(ofTo, ofFrom);
}

cudaMemcpyKind kindOf(Place from, Place to) {
  if (from == Place::Any || to == Place::Any) return cudaMemcpyDefault;
  const bool toHost = to == Place::Host;
  if (from == Place::Host) return toHost ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
  return toHost ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

Copy peerVolumeCopy(const cudaMemcpy3DPeerParms& p) {
  requireDevice(p.srcDevice);
  requireDevice(p.dstDevice);
  return copyFrom(driverFormOf({p.srcArray, p.srcPos, p.srcPtr, p.dstArray, p.dstPos, p.dstPtr,
                                p.extent, cudaMemcpyDeviceToDevice}));
}

Copy peerCopy(void* destination, int destinationDevice, const void* source, int sourceDevice,
              size_t bytes) {
  requireDevice(destinationDevice);
  requireDevice(sourceDevice);
  return copyOf(destination, source, bytes, cudaMemcpyDeviceToDevice);
}

}  // namespace

Direction directionOf(cudaMemcpyKind kind) {
  switch (kind) {
    case cudaMemcpyHostToHost: return {Place::Host, Place::Host};
    case cudaMemcpyHostToDevice: return {Place::Host, Place::Device};
    case cudaMemcpyDeviceToHost: return {Place::Device, Place::Host};
    case cudaMemcpyDeviceToDevice: return {Place::Device, Place::Device};
    case cudaMemcpyDefault: return {Place::Any, Place::Any};
  }
  fail(cudaErrorInvalidMemcpyDirection);
}

// As on a GPU, nothing else about an empty copy is checked.
Copy copyOf(void* destination, const void* source, size_t bytes, cudaMemcpyKind kind) {
  if (bytes == 0) return {};
  const auto [from, to] = directionOf(kind);
  return linearCopy(addressOf(destination), to, addressOf(source), from, bytes);
}

Copy copyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                  cudaMemcpyKind kind) {
  if (bytes == 0) return {};
  return copyOf(partOfSymbol(symbol, bytes, offset, directionOf(kind).to, AccessKind::Write),
                source, bytes, kind);
}

Copy copyFromSymbol(void* destination, const void* symbol, size_t bytes, size_t offset,
                    cudaMemcpyKind kind) {
  if (bytes == 0) return {};
  return copyOf(destination,
                partOfSymbol(symbol, bytes, offset, directionOf(kind).from, AccessKind::Read),
                bytes, kind);
}

CUDA_MEMCPY3D driverFormOf(const cudaMemcpy3DParms& p) {
  const Direction direction = directionOf(p.kind);
  const CopySide from = sideOf(p.srcArray, p.srcPtr, direction.from);
  const CopySide to = sideOf(p.dstArray, p.dstPtr, direction.to);
  const size_t unit = unitOf(to, from);
  if (p.extent.height > 1 || p.extent.depth > 1) {
    const auto fits = [&p](const cudaPitchedPtr& linear) {
      return linear.ptr == nullptr || (p.extent.width <= linear.pitch &&
                                       (p.extent.depth <= 1 || p.extent.height <= linear.ysize));
    };
    require(fits(p.srcPtr) && fits(p.dstPtr), cudaErrorInvalidPitchValue);
  }
  return describeCopy(to.at(p.dstPos.x * unit, p.dstPos.y, p.dstPos.z),
                      from.at(p.srcPos.x * unit, p.srcPos.y, p.srcPos.z),
                      {p.extent.width * unit, p.extent.height, p.extent.depth});
}

cudaMemcpy3DParms runtimeFormOf(const CUDA_MEMCPY3D& c) {
  const CopySide from = sourceOf(c), to = destinationOf(c);
  const size_t unit = unitOf(to, from);
  return {asTwin<cudaArray_t>(from.array.value_or(nullptr)),
          {from.x / unit, from.y, from.z},
          {pointerTo(from.address), from.pitch, 0, from.rows},
          asTwin<cudaArray_t>(to.array.value_or(nullptr)),
          {to.x / unit, to.y, to.z},
          {pointerTo(to.address), to.pitch, 0, to.rows},
          {c.WidthInBytes / unit, c.Height, c.Depth},
          kindOf(from.place, to.place)};
}

}  // namespace ocelot::runtime

using namespace ocelot::runtime;

// Defines `name` and its Async form, which has a stream after the same parameters.
#define TRANSFER(name, work, ...)                                                    \
  OCELOT_API cudaError_t name(__VA_ARGS__) {                                         \
    return runtimeCall(__func__, [&] { transfer(work, nullptr, CallForm::Plain); }); \
  }                                                                                  \
  OCELOT_API cudaError_t name##Async(__VA_ARGS__, cudaStream_t stream) {             \
    return runtimeCall(__func__, [&] { transfer(work, stream, CallForm::Async); });  \
  }

// clang-format off
TRANSFER(cudaMemcpy, copyOf(to, from, bytes, kind),
         void* to, const void* from, size_t bytes, cudaMemcpyKind kind)
TRANSFER(cudaMemcpyPeer, peerCopy(to, toDevice, from, fromDevice, bytes),
         void* to, int toDevice, const void* from, int fromDevice, size_t bytes)
TRANSFER(cudaMemcpyToSymbol, copyToSymbol(symbol, from, bytes, offset, kind),
         const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind)
TRANSFER(cudaMemcpyFromSymbol, copyFromSymbol(to, symbol, bytes, offset, kind),
         void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind)
TRANSFER(cudaMemcpy2D, planarCopy(to, toPitch, from, fromPitch, width, height, kind),
         void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t height,
         cudaMemcpyKind kind)
TRANSFER(cudaMemcpy3D, copyFrom(driverFormOf(required(parameters))),
         const cudaMemcpy3DParms* parameters)
TRANSFER(cudaMemcpy3DPeer, peerVolumeCopy(required(parameters)),
         const cudaMemcpy3DPeerParms* parameters)
TRANSFER(cudaMemset, planarFill(addressOf(to), 0, value, 1, bytes, 1),
         void* to, int value, size_t bytes)
TRANSFER(cudaMemset2D, planarFill(addressOf(to), pitch, value, 1, width, height),
         void* to, size_t pitch, int value, size_t width, size_t height)
TRANSFER(cudaMemset3D, volumeFill(volume, value, extent),
         cudaPitchedPtr volume, int value, cudaExtent extent)
// clang-format on
