#include "runtime/opengl/resource.h"

#include <fmt/core.h>

#include <algorithm>

#include "ocelot/trace/work_events.h"
#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/graphs/capture.h"
#include "runtime/machine.h"

namespace ocelot::runtime {
namespace {

using namespace opengl;
using Resources = std::vector<std::shared_ptr<GraphicsResource>>;

constexpr unsigned kUsageFlags =
    CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY | CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD;
constexpr unsigned kImageFlags =
    CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST | CU_GRAPHICS_REGISTER_FLAGS_TEXTURE_GATHER;

unsigned arrayFlagsFor(unsigned flags) {
  return ((flags & CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST) != 0 ? CUDA_ARRAY3D_SURFACE_LDST : 0) |
         ((flags & CU_GRAPHICS_REGISTER_FLAGS_TEXTURE_GATHER) != 0 ? CUDA_ARRAY3D_TEXTURE_GATHER
                                                                   : 0);
}

Resources resourcesOf(std::span<const CUgraphicsResource> handles) {
  require(!handles.empty());
  Resources all;
  for (const CUgraphicsResource handle : handles) {
    require(std::ranges::count(handles, handle) == 1, CUDA_ERROR_INVALID_HANDLE);
    all.push_back(GraphicsResource::of(handle));
  }
  return all;
}

std::shared_ptr<Stream> uncapturedStream(CUstream handle) {
  forbidInCallback();
  std::shared_ptr<Stream> stream = Stream::of(handle);
  forbidIfCapturing(*stream);
  return stream;
}

// For an object that was fit for use when it was registered.
Layout describeAgain(Gl& gl, const GlObject& object, CUresult otherwise) {
  try {
    return bindAndDescribe(gl, object);
  } catch (const ApiError&) {
    fail(otherwise);
  }
}

}  // namespace

CUgraphicsResource GraphicsResource::create(const GlObject& object, unsigned flags) {
  const Context& context = Context::current();
  require((flags & ~(kUsageFlags | (object.isBuffer() ? 0 : kImageFlags))) == 0);
  require((flags & kUsageFlags) != kUsageFlags);
  Gl gl;
  bindAndDescribe(gl, object);
  return makePublished(&context, object, flags, context.device())->handle();
}

void GraphicsResource::mapAll(std::span<const CUgraphicsResource> handles, CUstream handle) {
  const std::shared_ptr<Stream> stream = uncapturedStream(handle);
  const Resources all = resourcesOf(handles);
  require(std::ranges::none_of(all, &GraphicsResource::isMapped), CUDA_ERROR_ALREADY_MAPPED);
  try {
    for (const auto& resource : all) resource->map(*stream);
  } catch (...) {
    for (const auto& resource : all) {
      const std::lock_guard lock(resource->mutex_);
      resource->release();
    }
    throw;
  }
}

void GraphicsResource::unmapAll(std::span<const CUgraphicsResource> handles, CUstream handle) {
  const std::shared_ptr<Stream> stream = uncapturedStream(handle);
  const Resources all = resourcesOf(handles);
  require(std::ranges::all_of(all, &GraphicsResource::isMapped), CUDA_ERROR_NOT_MAPPED);
  for (const auto& resource : all) resource->unmap(*stream);
}

// Programs often get here after they have destroyed their window, or the object.
void GraphicsResource::unregister() {
  Context& context = Context::current();
  retire();
  if (!isMapped()) return;
  context.synchronize();
  if (Gl::isCurrent() && object_.existsIn(Gl())) unmap(*context.legacyStream());
}

void GraphicsResource::checkMapFlags(unsigned flags) {
  require(flags <= CU_GRAPHICS_MAP_RESOURCE_FLAGS_WRITE_DISCARD);
  require(!isMapped(), CUDA_ERROR_ALREADY_MAPPED);
}

std::pair<Address, std::uint64_t> GraphicsResource::memory() {
  const std::lock_guard lock(mutex_);
  require(mapped_, CUDA_ERROR_NOT_MAPPED);
  require(object_.isBuffer(), CUDA_ERROR_NOT_MAPPED_AS_POINTER);
  return {address_, layout_.bytes};
}

CUarray GraphicsResource::array(unsigned index, unsigned level) {
  const std::lock_guard lock(mutex_);
  const CUarray whole = levels().level(level);
  require(index < layout_.image.layers);
  if (!isLayered(layout_.image.geometry) && !isCube(layout_.image.geometry)) return whole;
  std::shared_ptr<Array>& slice = slices_[{index, level}];
  if (!slice) slice = Array::of(whole)->layer(index);
  return slice->handle();
}

CUmipmappedArray GraphicsResource::mipmappedArray() {
  const std::lock_guard lock(mutex_);
  return levels().handle();
}

bool GraphicsResource::isMapped() {
  const std::lock_guard lock(mutex_);
  return mapped_;
}

// To generators, the two ends of a mapping are an allocation and a free in the order of a stream.
void GraphicsResource::map(Stream& stream) {
  const std::lock_guard lock(mutex_);
  require(!mapped_, CUDA_ERROR_ALREADY_MAPPED);
  Gl gl;
  allocate(describeAgain(gl, object_, CUDA_ERROR_MAP_FAILED));
  transfer(gl, Direction::FromGl);
  stream.submitBrief(NamedTask{WorkKind::Allocate, {}, address_, layout_.bytes});
}

void GraphicsResource::unmap(Stream& stream) {
  const std::lock_guard lock(mutex_);
  require(mapped_, CUDA_ERROR_NOT_MAPPED);
  Gl gl;
  // Only this thread can give OpenGL the results, so it waits where a GPU's would go on.
  stream.run(NamedTask{WorkKind::Free, {}, address_, layout_.bytes}, false);
  try {
    if (!describeAgain(gl, object_, CUDA_ERROR_UNMAP_FAILED).sameAs(layout_)) {
      fail(CUDA_ERROR_UNMAP_FAILED, fmt::format("{}: {} got new storage while it was mapped",
                                                thisCall().name, object_.text()));
    }
  } catch (const ApiError&) {
    release();
    throw;
  }
  transfer(gl, Direction::ToGl);
  release();
}

void GraphicsResource::allocate(const Layout& layout) {
  executive::AllocationRequest request{.size = layout.bytes,
                                       .name = object_.text(),
                                       .stack = machine().hostStack(),
                                       .address = address_,
                                       .device = device_,
                                       .origin = AllocationOrigin::Mapping};
  if (!layout.sameAs(layout_) || !machine().memory.place(request)) {
    request.address.reset();
    const std::optional<Address> address = machine().memory.allocate(std::move(request));
    require(address.has_value(), CUDA_ERROR_OUT_OF_MEMORY);
    layout_ = layout;
    layout_.image.address = address_ = *address;
    layout_.description.Flags |= arrayFlagsFor(flags_);
    levels_.reset();
    slices_.clear();
  }
  mapped_ = true;
}

void GraphicsResource::transfer(Gl& gl, Direction direction) {
  std::byte* const bytes = machine().memory.resolve(address_, layout_.bytes);
  transferContents(gl, object_, layout_, bytes, direction);
}

void GraphicsResource::release() {
  if (std::exchange(mapped_, false)) machine().memory.release(address_, machine().hostStack());
}

MipmappedArray& GraphicsResource::levels() {
  require(mapped_, CUDA_ERROR_NOT_MAPPED);
  require(!object_.isBuffer(), CUDA_ERROR_NOT_MAPPED_AS_ARRAY);
  if (!levels_) levels_ = MipmappedArray::makeListed(layout_.description, layout_.image);
  return *levels_;
}

}  // namespace ocelot::runtime
