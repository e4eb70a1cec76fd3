#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/streams/work_queue.h"

namespace ocelot::runtime {

class Context;
class MemoryPool;
class SharedFile;
class Stream;

// What the API knows of an allocation.
struct Block {
  Address address = 0;
  std::uint64_t size = 0;
  AllocationKind kind = AllocationKind::Device;
  CUcontext context = nullptr;  // In which it was allocated.
  unsigned flags = 0;           // As given for pinned and registered memory.
  std::uint64_t id = 0;         // Its address, if the application has not allocated it as such.
  bool syncMemops = false;
  std::shared_ptr<MemoryPool> pool;
  AllocationOrigin origin{};
  unsigned device = 0;
  std::shared_ptr<SharedFile> file;  // Holds its bytes, if other processes can reach them.
  bool imported = false;

  // The context that frees it by ending. A pool's memory has none.
  CUcontext owner() const { return pool ? nullptr : context; }
  bool isHostMemory() const {
    return kind == AllocationKind::Pinned || kind == AllocationKind::Registered;
  }
  bool allowsLegacyIpc() const {
    return kind == AllocationKind::Device && !pool && !imported && id != address;
  }
  bool contains(Address begin, std::uint64_t bytes) const {
    return begin - address < size && bytes <= size - (begin - address);
  }
};

// The memory that the application has asked for, in all contexts. Thread-safe.
class Allocations {
 public:
  Address allocate(Context& context, std::uint64_t size, AllocationKind kind, unsigned flags = 0);
  Address allocateArray(Context& context, std::uint64_t size);
  // The memory is there at once; only its release follows the order of a stream.
  Address allocateFrom(const std::shared_ptr<MemoryPool>& pool, Stream& stream, std::uint64_t size);
  void registerHost(Context& context, Address address, std::uint64_t size, unsigned flags);

  // Waits for the context's work first, as a GPU does. Refused unless a block of one of these
  // kinds starts at the address.
  void free(Address address, std::initializer_list<AllocationKind> kinds);
  void freeInOrder(Address address, Stream& stream);
  // After the devices that may use a pool's memory have changed.
  void updateRights(MemoryPool& pool);
  void freeAllOf(const Context& context);
  // Tells the generators what a context leaves behind; null stands for the end of the process.
  void announceEnd(const Context* context);

  // The block that contains the address. It may also be a variable or part of the device heap.
  std::optional<Block> find(Address address);
  void setSyncMemops(Address address, bool value);
  void setFile(Address address, std::shared_ptr<SharedFile> file, bool imported);

 private:
  Address place(Block block);
  void insert(Block block);
  Block extract(Address address, std::initializer_list<AllocationKind> kinds);

  std::mutex mutex_;
  std::map<Address, Block> blocks_;
  std::uint64_t lastId_ = 0;
  std::vector<Marker> pendingFrees_;
};

Allocations& allocations();

// The length of a row in pitched memory.
std::uint64_t pitchFor(std::uint64_t widthBytes);
// Fails with "out of memory" if the product does not fit.
std::uint64_t checkedProduct(std::uint64_t a, std::uint64_t b);

}  // namespace ocelot::runtime
