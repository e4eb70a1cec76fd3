#include <catch2/catch.hpp>

#include "executive/memory/device_heap.h"
#include "executive/module.h"

namespace ocelot::executive {
namespace {

TEST_CASE("An allocation keeps clear of one that was placed across the next address") {
  constexpr std::uint64_t kSize = 40 << 20;
  const Hooks hooks;
  DeviceMemory memory(hooks);
  const Address first = memory.allocate({1}).value();
  const Address placed = first + PageTable::kPageSize;
  REQUIRE(memory.place({.size = kSize, .address = placed}));
  CHECK_FALSE(memory.place({.size = 1, .address = placed + PageTable::kPageSize}));
  CHECK(memory.allocate({1}).value() >= placed + kSize);
}

TEST_CASE("A heap that has run out of addresses fails at once, until a block is freed") {
  constexpr std::uint64_t kCapacity = 64 << 20, kPagesLeft = 100'000;
  const Hooks hooks;
  DeviceMemory memory(hooks);
  std::byte unused{};
  const Address vast = kDeviceZone + (kPagesLeft + 1) * PageTable::kPageSize;
  REQUIRE(memory.allocate({.size = kMappedZone - vast, .storage = &unused, .address = vast}));
  DeviceHeap heap(memory, 0);
  std::vector<Address> blocks;
  while (const Address block = heap.allocate(16, kCapacity)) blocks.push_back(block);
  CHECK(blocks.size() == kPagesLeft);
  // With a search for each, these would take hours.
  std::uint64_t granted = 0;
  for (int i = 0; i < 1'000'000; ++i) granted += heap.allocate(16, kCapacity) != 0;
  CHECK(granted == 0);
  REQUIRE(heap.free(blocks[500]));
  CHECK(heap.allocate(16, kCapacity) == blocks[500]);
}

TEST_CASE("A function's variable that points to nothing is refused each time") {
  const Hooks hooks;
  DeviceMemory memory(hooks);
  Module module({{"t.ptx",
                  ".version 9.0 .target sm_90 .extern .global .u32 missing;"
                  ".func f() { .global .u64 pointer = missing; ret; }"}},
                memory);
  const ptx::Definition function = module.program().find("f").value();
  const ptx::Body body = module.program().modules()[0]->parseBody(function.index);
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK_THROWS_WITH(module.addressOfInner(function, 0, body.variables[0]),
                      "t.ptx: an initial value needs missing, which is not defined");
  }
}

}  // namespace
}  // namespace ocelot::executive
