// Memory, pools and events that processes share.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <vector>

#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/machine.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/pool.h"
#include "runtime/streams/event.h"
#include "runtime/streams/shared_event.h"

using namespace ocelot::runtime;
using ocelot::Address;
using ocelot::AllocationKind;

namespace {

constexpr auto kMemory = SharedFile::Purpose::Memory;
constexpr std::uint64_t kPoolMark = 0x4f63656c6f742d50;

// What cuIpcOpenMemHandle has given out. It ends with its block.
struct Import {
  std::weak_ptr<SharedFile> file;
  CUcontext context;
  Address address;
  unsigned opened = 1;
};

std::mutex mutex;

std::vector<Import>& imports() {
  static auto& all = *new std::vector<Import>;
  std::erase_if(all, [](const Import& each) { return each.file.expired(); });
  return all;
}

Block ownBlock(Address address) {
  const std::optional<Block> block = allocations().find(address);
  if (!block || block->imported) fail(CUDA_ERROR_INVALID_VALUE);
  return *block;
}

void moveInto(std::shared_ptr<SharedFile> file, Address address, bool imported) {
  machine().memory.moveStorage(address, file->map());
  allocations().setFile(address, std::move(file), imported);
}

// The bytes move at the first export, so the work that may be writing them has to finish.
std::shared_ptr<SharedFile> exported(const Block& block) {
  if (block.file) return block.file;
  if (const std::shared_ptr<Context> context = Context::find(block.context)) context->synchronize();
  const std::lock_guard lock(mutex);
  if (!ownBlock(block.address).file) {
    moveInto(std::make_shared<SharedFile>(kMemory, block.size), block.address, false);
  }
  return ownBlock(block.address).file;
}

void requireForeign(const SharedFile::Ticket& ticket) {
  require(ticket.process != getpid(), CUDA_ERROR_INVALID_CONTEXT);
}

void requireDescriptor(CUmemAllocationHandleType type, unsigned long long flags) {
  if (type == CU_MEM_HANDLE_TYPE_FABRIC) failUnsupported("a fabric handle");
  require(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && flags == 0);
}

// What a pool's descriptor holds. The memory travels with each pointer's handle.
struct PoolDescription {
  std::uint64_t mark, name;
  Location location;
};

struct PoolPointer {
  SharedFile::Ticket ticket;
  std::uint64_t pool;
  std::byte unused[24];
};

// Differs between the pools of all processes.
std::uint64_t nameOf(const MemoryPool& pool) {
  return static_cast<std::uint64_t>(getpid()) << 40 | pool.id();
}

}  // namespace

OCELOT_API CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return driverCall(__func__, [&] {
    Context::current();
    const Block block = ownBlock(address);
    require(handle != nullptr && block.allowsLegacyIpc());
    *handle = exported(block)->handle<CUipcMemHandle>();
  });
}

OCELOT_API CUresult cuIpcOpenMemHandle_v2(CUdeviceptr* address, CUipcMemHandle handle,
                                          unsigned flags) {
  return driverCall(__func__, [&] {
    Context& context = Context::current();
    require(address != nullptr && flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    const SharedFile::Ticket ticket = SharedFile::ticketIn(handle);
    requireForeign(ticket);
    const auto file = std::make_shared<SharedFile>(kMemory, ticket, CUDA_ERROR_INVALID_VALUE);
    const std::lock_guard lock(mutex);
    for (Import& known : imports()) {
      const std::shared_ptr<SharedFile> other = known.file.lock();
      if (!other || other->ticket().inode != ticket.inode || known.context != context.handle())
        continue;
      ++known.opened;
      *address = known.address;
      return;
    }
    *address = allocations().allocate(context, ticket.size, AllocationKind::Device);
    moveInto(file, *address, true);
    imports().push_back({file, context.handle(), *address});
  });
}

OCELOT_API CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  return driverCall(__func__, [&] {
    Context::current();
    std::unique_lock lock(mutex);
    std::vector<Import>& all = imports();
    const auto found = std::ranges::find(all, address, &Import::address);
    require(found != all.end());
    if (--found->opened != 0) return;
    all.erase(found);
    lock.unlock();
    allocations().free(address, {AllocationKind::Device});
  });
}

OCELOT_API CUresult cuIpcGetEventHandle(CUipcEventHandle* handle, CUevent event) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Event> found = Event::of(event);
    if (found->sharedEvent() == nullptr) fail(CUDA_ERROR_INVALID_HANDLE);
    required(handle) = found->sharedEvent()->file().handle<CUipcEventHandle>();
  });
}

OCELOT_API CUresult cuIpcOpenEventHandle(CUevent* event, CUipcEventHandle handle) {
  return driverCall(__func__, [&] {
    Context& context = Context::current();
    require(event != nullptr);
    const SharedFile::Ticket ticket = SharedFile::ticketIn(handle);
    requireForeign(ticket);
    *event = Event::makePublished(&context, context.shared(), std::make_shared<SharedEvent>(ticket))
                 ->handle();
  });
}

OCELOT_API CUresult cuMemPoolExportToShareableHandle(void* descriptor, CUmemoryPool handle,
                                                     CUmemAllocationHandleType type,
                                                     unsigned long long flags) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<MemoryPool> pool = MemoryPool::of(handle);
    requireDescriptor(type, flags);
    require(descriptor != nullptr && (pool->handleTypes() & type) != 0);
    if (pool->kind() != AllocationKind::Device) failUnsupported("sharing a pool of host memory");
    const PoolDescription description{kPoolMark, nameOf(*pool), pool->location()};
    const int file = memfd_create("ocelot-pool", 0);
    if (write(file, &description, sizeof description) != sizeof description) {
      close(file);
      fail(CUDA_ERROR_OPERATING_SYSTEM);
    }
    *static_cast<int*>(descriptor) = file;
  });
}

OCELOT_API CUresult cuMemPoolImportFromShareableHandle(CUmemoryPool* handle, void* descriptor,
                                                       CUmemAllocationHandleType type,
                                                       unsigned long long flags) {
  return driverCall(__func__, [&] {
    requireDescriptor(type, flags);
    PoolDescription description{};
    const auto bytes =
        pread(static_cast<int>(addressOf(descriptor)), &description, sizeof description, 0);
    require(handle != nullptr && bytes == sizeof description && description.mark == kPoolMark);
    requireDevice(description.location.device);
    const auto pool = MemoryPool::makePublished(nullptr, description.location);
    pool->importOf = description.name;
    *handle = pool->handle();
  });
}

OCELOT_API CUresult cuMemPoolExportPointer(CUmemPoolPtrExportData* data, CUdeviceptr address) {
  return driverCall(__func__, [&] {
    const Block block = ownBlock(address);
    require(data != nullptr && block.pool && block.pool->handleTypes() != CU_MEM_HANDLE_TYPE_NONE &&
            block.kind == AllocationKind::Device);
    *data = std::bit_cast<CUmemPoolPtrExportData>(
        PoolPointer{exported(block)->ticket(), nameOf(*block.pool)});
  });
}

OCELOT_API CUresult cuMemPoolImportPointer(CUdeviceptr* address, CUmemoryPool handle,
                                           CUmemPoolPtrExportData* data) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<MemoryPool> pool = MemoryPool::of(handle);
    const auto pointer = std::bit_cast<PoolPointer>(required(data));
    require(address != nullptr && pool->importOf != 0 && pool->importOf == pointer.pool);
    const auto file =
        std::make_shared<SharedFile>(kMemory, pointer.ticket, CUDA_ERROR_INVALID_VALUE);
    *address =
        allocations().allocateFrom(pool, *Context::current().legacyStream(), file->ticket().size);
    moveInto(file, *address, true);
  });
}
