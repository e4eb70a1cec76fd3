#include "runtime/memory/allocations.h"

#include <algorithm>
#include <vector>

#include "ocelot/trace/generator.h"
#include "ocelot/trace/host_events.h"
#include "ocelot/trace/work_events.h"
#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/graphs/capture.h"
#include "runtime/machine.h"
#include "runtime/memory/advice.h"
#include "runtime/memory/graph_memory.h"
#include "runtime/memory/pool.h"
#include "runtime/properties.h"
#include "runtime/streams/announcements.h"

namespace ocelot::runtime {
namespace {

void release(const Block& block, HostStack stack) {
  if (block.kind == AllocationKind::Managed) managedAdvice().forget(block.address, block.size);
  machine().memory.release(block.address, std::move(stack));
}

// Any device that can reach the memory may still be using it.
void waitForOtherUsers(Address address) {
  const std::size_t devices = machine().devices.size();
  const auto extent = devices > 1 ? machine().memory.find(address) : std::nullopt;
  for (unsigned device = 0; extent && device < devices; ++device) {
    Context& other = *PrimaryContext::of(static_cast<int>(device)).context();
    const bool works = other.active() && other.error()->get() == CUDA_SUCCESS;
    if (works && extent->rights.mayRead(device) && device != Context::currentDevice()) {
      other.synchronize();
    }
  }
}

}  // namespace

Allocations& allocations() {
  static Allocations& instance = *new Allocations;
  return instance;
}

Address Allocations::allocate(Context& context, std::uint64_t size, AllocationKind kind,
                              unsigned flags) {
  return place({.size = size,
                .kind = kind,
                .context = context.base().handle(),
                .flags = flags,
                .device = context.device()});
}

Address Allocations::allocateArray(Context& context, std::uint64_t size) {
  return place({.size = size,
                .context = context.base().handle(),
                .origin = AllocationOrigin::Array,
                .device = context.device()});
}

Address Allocations::allocateFrom(const std::shared_ptr<MemoryPool>& pool, Stream& stream,
                                  std::uint64_t size) {
  pool->lend(size);
  Address address = 0;
  try {
    address = place({.size = size,
                     .kind = pool->kind(),
                     .context = stream.context().base().handle(),
                     .pool = pool,
                     .origin = AllocationOrigin::Pool,
                     .device = pool->device().value_or(stream.context().device())});
  } catch (const ApiError&) {
    pool->takeBack(size);
    throw;
  }
  stream.submitBrief(NamedTask{WorkKind::Allocate, {}, address, size});
  return address;
}

void Allocations::registerHost(Context& context, Address address, std::uint64_t size,
                               unsigned flags) {
  forbidDuringCapture();
  executive::DeviceMemory& memory = machine().memory;
  require(address != 0 && size != 0 && address + size > address);
  require(!memory.isDeviceAddress(address));
  require(memory.registerHost(address, size, machine().hostStack()),
          CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  insert({.address = address,
          .size = size,
          .kind = AllocationKind::Registered,
          .context = context.base().handle(),
          .flags = flags,
          .device = context.device()});
}

void Allocations::free(Address address, std::initializer_list<AllocationKind> kinds) {
  forbidDuringCapture();
  Context::current().synchronize();
  waitForOtherUsers(address);
  if (std::ranges::count(kinds, AllocationKind::Device) != 0) {
    if (const std::shared_ptr<GraphMemory> memory = GraphMemory::free(address)) {
      return announceDone(NamedTask{WorkKind::Free, {}, address, memory->size()});
    }
  }
  release(extract(address, kinds), machine().hostStack());
}

void Allocations::freeInOrder(Address address, Stream& stream) {
  forbidIfCapturing(stream);
  forbidDuringCapture();
  if (const std::shared_ptr<GraphMemory> memory = GraphMemory::free(address)) {
    stream.submitBrief(
        NamedTask{WorkKind::Free, [memory](StickyError&) {}, address, memory->size()});
    return;
  }
  const std::optional<Block> found = find(address);
  const bool pooled = found && found->pool;
  require(pooled || !found || found->kind != AllocationKind::Managed, CUDA_ERROR_NOT_SUPPORTED);
  const Block block = extract(address, {pooled ? found->kind : AllocationKind::Device});
  Task task = [block, stack = machine().hostStack()](StickyError&) { release(block, stack); };
  const Marker done =
      stream.submitBrief(NamedTask{WorkKind::Free, std::move(task), address, block.size});
  const std::lock_guard lock(mutex_);
  std::erase_if(pendingFrees_,
                [&](const Marker& m) { return m.queue == done.queue || m.reached(); });
  pendingFrees_.push_back(done);
}

void Allocations::updateRights(MemoryPool& pool) {
  const std::lock_guard lock(mutex_);
  for (const auto& [address, block] : blocks_) {
    if (block.pool.get() == &pool) machine().memory.setRights(address, pool.rights());
  }
}

void Allocations::freeAllOf(const Context& context) {
  std::vector<Block> owned;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(blocks_, [&](const auto& entry) {
      if (entry.second.owner() != context.handle()) return false;
      owned.push_back(entry.second);
      return true;
    });
  }
  const HostStack stack = machine().hostStack();
  for (const Block& block : owned) release(block, stack);
}

void Allocations::announceEnd(const Context* context) {
  if (!machine().hooks.wants(Events::Contexts)) return;
  const auto hasFault = [](const Context* one) {
    return one != nullptr && one->error()->get() != CUDA_SUCCESS;
  };
  std::vector<Address> unfreed;
  if (context == nullptr) unfreed = GraphMemory::allLive();
  bool faulted = hasFault(context);
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [address, block] : blocks_) {
      if (context != nullptr && block.owner() != context->handle()) continue;
      unfreed.push_back(address);
      faulted = faulted || hasFault(Context::find(block.context).get());
    }
  }
  using enum ContextEndEvent::Cause;
  raise(Events::Contexts, &Generator::contextEnds,
        {context != nullptr ? Call : ProcessExit, faulted, unfreed});
}

std::optional<Block> Allocations::find(Address address) {
  const auto extent = machine().memory.find(address);
  if (!extent) return std::nullopt;
  const std::lock_guard lock(mutex_);
  if (const auto known = blocks_.find(extent->address); known != blocks_.end())
    return known->second;
  const auto& contexts = Context::stack();
  return Block{.address = extent->address,
               .size = extent->size,
               .kind = extent->kind,
               .context = contexts.empty() ? nullptr : contexts.back()->handle(),
               .id = extent->address,
               .device = extent->device};
}

void Allocations::setSyncMemops(Address address, bool value) {
  const std::optional<Block> block = find(address);
  require(block.has_value());
  const std::lock_guard lock(mutex_);
  if (const auto known = blocks_.find(block->address); known != blocks_.end()) {
    known->second.syncMemops = value;
  }
}

void Allocations::setFile(Address address, std::shared_ptr<SharedFile> file, bool imported) {
  const std::lock_guard lock(mutex_);
  Block& block = blocks_.at(address);
  block.file = std::move(file);
  block.imported = imported;
}

void Allocations::insert(Block block) {
  const std::lock_guard lock(mutex_);
  block.id = ++lastId_;
  blocks_.emplace(block.address, std::move(block));
}

// A GPU would reuse what streams are about to free. Here the host waits for it, if it must.
Address Allocations::place(Block block) {
  forbidDuringCapture();
  executive::AllocationRequest request{.size = block.size,
                                       .kind = block.kind,
                                       .stack = machine().hostStack(),
                                       .device = block.device,
                                       .origin = block.origin};
  if (block.pool) request.rights = block.pool->rights();
  std::optional<Address> address = machine().memory.allocate(request);
  if (!address) {
    std::unique_lock lock(mutex_);
    const std::vector<Marker> pending = pendingFrees_;
    lock.unlock();
    for (const Marker& marker : pending) marker.wait();
    address = machine().memory.allocate(request);
  }
  require(address.has_value(), CUDA_ERROR_OUT_OF_MEMORY);
  block.address = *address;
  insert(std::move(block));
  return *address;
}

Block Allocations::extract(Address address, std::initializer_list<AllocationKind> kinds) {
  std::unique_lock lock(mutex_);
  const auto found = blocks_.find(address);
  if (found == blocks_.end() || std::ranges::count(kinds, found->second.kind) == 0) {
    lock.unlock();
    raise(Events::Allocations, &Generator::invalidFree, {thisCall().name, address});
    fail(CUDA_ERROR_INVALID_VALUE);
  }
  Block block = std::move(blocks_.extract(found).mapped());
  if (block.pool) block.pool->takeBack(block.size);
  return block;
}

std::uint64_t pitchFor(std::uint64_t widthBytes) {
  const std::uint64_t pitch =
      executive::alignUp(widthBytes, deviceSize(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT));
  require(pitch >= widthBytes);
  return pitch;
}

std::uint64_t checkedProduct(std::uint64_t a, std::uint64_t b) {
  std::uint64_t product = 0;
  require(!__builtin_mul_overflow(a, b, &product), CUDA_ERROR_OUT_OF_MEMORY);
  return product;
}

}  // namespace ocelot::runtime
