#include "runtime/memory/graph_memory.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "runtime/machine.h"

namespace ocelot::runtime {
namespace {

struct Index {
  std::mutex mutex;
  std::map<Address, std::weak_ptr<GraphMemory>> byAddress;
  std::map<unsigned, GraphMemory::Totals> totals;  // By device.
};

Index& theIndex() {
  static Index& instance = *new Index;
  return instance;
}

std::shared_ptr<GraphMemory> lookUp(Address address) {
  Index& index = theIndex();
  const std::lock_guard lock(index.mutex);
  const auto found = index.byAddress.find(address);
  return found != index.byAddress.end() ? found->second.lock() : nullptr;
}

}  // namespace

GraphMemory::GraphMemory(std::uint64_t size, unsigned device, executive::AccessRights rights)
    : size_(size), device_(device) {
  require(size != 0);
  const auto address = machine().memory.allocate({.size = size,
                                                  .stack = machine().hostStack(),
                                                  .device = device,
                                                  .rights = rights,
                                                  .origin = AllocationOrigin::Graph});
  require(address.has_value(), CUDA_ERROR_OUT_OF_MEMORY);
  address_ = *address;
}

GraphMemory::~GraphMemory() {
  Index& index = theIndex();
  {
    const std::lock_guard lock(index.mutex);
    index.byAddress.erase(address_);
    index.totals[device_].current -= size_;
  }
  machine().memory.release(address_, machine().hostStack());
}

std::shared_ptr<GraphMemory> GraphMemory::create(std::uint64_t size, unsigned device,
                                                 executive::AccessRights rights) {
  auto memory = std::make_shared<GraphMemory>(size, device, rights);
  Index& index = theIndex();
  const std::lock_guard lock(index.mutex);
  index.byAddress[memory->address_] = memory;
  Totals& totals = index.totals[device];
  totals.current += size;
  totals.highest = std::max(totals.highest, totals.current);
  return memory;
}

std::shared_ptr<GraphMemory> GraphMemory::at(Address address) {
  std::shared_ptr<GraphMemory> memory = lookUp(address);
  require(memory != nullptr);
  return memory;
}

GraphMemory::Totals GraphMemory::totals(unsigned device) {
  const std::lock_guard lock(theIndex().mutex);
  return theIndex().totals[device];
}

void GraphMemory::resetHighest(unsigned device) {
  Index& index = theIndex();
  const std::lock_guard lock(index.mutex);
  index.totals[device].highest = index.totals[device].current;
}

std::vector<Address> GraphMemory::allLive() {
  std::vector<std::shared_ptr<GraphMemory>> all;  // Outlives the lock, which a destructor takes.
  {
    const std::lock_guard lock(theIndex().mutex);
    for (const auto& [address, memory] : theIndex().byAddress) all.push_back(memory.lock());
  }
  std::vector<Address> addresses;
  for (const std::shared_ptr<GraphMemory>& memory : all) {
    if (memory && memory->live()) addresses.push_back(memory->address_);
  }
  return addresses;
}

std::shared_ptr<GraphMemory> GraphMemory::free(Address address) {
  std::shared_ptr<GraphMemory> memory = lookUp(address);
  if (!memory || !memory->live()) return nullptr;
  memory->retire();
  return memory;
}

}  // namespace ocelot::runtime
