#include <catch2/catch.hpp>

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
