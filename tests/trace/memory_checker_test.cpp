#include "trace/memory_checker/memory_checker.h"
#include "ocelot/trace.h"

#include <catch2/catch.hpp>
#include <thread>

#include "ocelot/trace/finding.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/host_events.h"
#include "ocelot/trace/warp_events.h"
#include "support/text.h"
#include "tests/trace/fake_program.h"
#include "trace/locations/host_frames.h"
#include "trace/locations/library_code.h"
#include "trace/session.h"

[[gnu::noinline]] static ocelot::HostStack stackInAnApplication() {
  ocelot::HostStack stack = ocelot::trace::captureHostStack();
  asm volatile("");  // Or the call could become a jump, and leave no frame.
  return stack;
}

namespace ocelot::trace {
namespace {

using Catch::Contains;

struct Checked {
  std::shared_ptr<World> world = std::make_shared<World>();
  std::shared_ptr<Generator> checker = makeMemoryChecker(world);
  LaunchInfo launch{.kernel = "_Z4fillPi", .grid = {32768}, .block = {32}};

  // A whole warp writes consecutive words.
  void fault(const Store& store, Address address, MemorySpace space = MemorySpace::Global,
             FaultKind kind = FaultKind::OutOfBounds, std::uint32_t block = 0,
             unsigned worker = 0) const {
    static constexpr SpaceVariable kVariables[] = {{"_ZZ4fillPiE4tile", 1024, 128}};
    std::array<std::uint64_t, kWarpSize> addresses;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) addresses[lane] = address + 4 * lane;
    const WarpEvent warp{{launch, {block, 0, 0}, worker}, 0, ~LaneMask{0}, store};
    checker->fault(
        {{warp, space, AccessKind::Write, 4, addresses}, kind, 4, 1024, 1152, kVariables});
  }

  Finding only() const {
    checker->launchEnds(launch);
    REQUIRE(world->reported.size() == 1);
    return world->reported[0];
  }
  std::string headline() const { return only().kind + ": " + only().message; }
};

TEST_CASE("a fault is explained by where it lands") {
  using enum MemorySpace;
  using enum FaultKind;
  const int onHost = 0;
  const std::tuple<Address, MemorySpace, FaultKind, const char*> cases[] = {
      {kLive + 512, Global, OutOfBounds,
       "out-of-bounds: global write of 4 bytes reaches 4 bytes past the end of the 512-byte "
       "allocation made at main.cu:21"},
      {kLive + 510, Global, OutOfBounds, "reaches 2 bytes past the end"},
      {kLive - 8, Global, OutOfBounds, "starts 8 bytes before the 512-byte"},
      {kTable - 4, Global, OutOfBounds, "before the 48-byte __constant__ variable 'ns::table'"},
      {kFreed + 8, Global, OutOfBounds,
       "use-after-free: global write of 4 bytes uses the 64-byte allocation made in main, which "
       "was freed at main.cu:30"},
      {16, Global, OutOfBounds, "through a null pointer (address 0x10)"},
      {0xdead'beef'dead'bee0, Global, OutOfBounds, "near no allocation"},
      {reinterpret_cast<Address>(&onHost), Global, OutOfBounds, "host-pointer: "},
      {kLive + 2, Global, Misaligned, "misaligned: global write of 4 bytes at offset 2 of the 512"},
      {kTable, Constant, ReadOnly, "'ns::table', which kernels can only read"},
      {kLive, Global, InvalidFree, "main.cu:21, which needs cudaFree on the host"},
      {1152, Shared, OutOfBounds, "4 bytes past the end of the 128-byte shared variable 'tile'"},
      {0xffff'fffc, Shared, OutOfBounds, "starts 1,028 bytes before"},
      {1025, Shared, Misaligned, "at offset 1 of the 128-byte shared variable"},
  };
  const Store store;
  for (const auto& [address, space, kind, text] : cases) {
    const Checked checked;
    checked.fault(store, address, space, kind);
    CHECK_THAT(checked.headline(), Contains(text));
  }
}

TEST_CASE("a free by the wrong call is told the right one") {
  const Checked checked;
  checked.world->allocations[0].origin = AllocationOrigin::Mapping;
  checked.checker->invalidFree({"cudaFree", kLive});
  CHECK_THAT(checked.headline(), Catch::EndsWith("which needs cuMemUnmap"));
}

TEST_CASE("a million threads give one finding, told from the lowest") {
  const Checked checked;
  const Store unrolled[2];
  {
    std::vector<std::jthread> workers;
    for (unsigned worker = 0; worker < 4; ++worker) {
      workers.emplace_back([&, worker] {
        for (unsigned i = 0; i < 8192; ++i) {
          const unsigned block = (i + 100) % 8192 * 4 + worker;
          checked.fault(unrolled[i % 2], kLive + 512 + block, MemorySpace::Global,
                        FaultKind::OutOfBounds, block, worker);
        }
      });
    }
  }
  CHECK(checked.world->previews == 8);
  const Finding finding = checked.only();
  CHECK(finding.count == 1 << 20);
  CHECK_THAT(finding.message, Contains("4 bytes past the end"));
  CHECK_THAT(joined(finding.notes),
             Contains("thread (0,0,0) of block (0,0,0) in kernel fill(int*)") &&
                 Contains("[0x550000100000, 0x550000100200)"));
}

TEST_CASE("the user's line comes first, and two lines are two findings") {
  const Checked checked;
  const SourceLocation header{"/usr/local/cuda/include/device_atomic_functions.hpp", 107};
  const Store first({header, {"/src/main.cu", 10}}), second({header, {"/src/main.cu", 11}});
  checked.fault(first, kLive + 512);
  checked.fault(second, kLive + 512);
  checked.checker->launchEnds(checked.launch);
  REQUIRE(checked.world->reported.size() == 2);
  const std::vector<SourceLocation>& locations = checked.world->reported[1].locations;
  REQUIRE(locations.size() == 3);
  CHECK((locations[0].line == 11 && locations[0].role == "access"));
  CHECK((locations[1].line == 107 && locations[1].role == "library"));
  CHECK((locations[2].line == 21 && locations[2].role == "allocated"));
}

TEST_CASE("without line information the flags that add it are suggested") {
  const Checked checked;
  const Store bare(std::vector<SourceLocation>{});
  checked.fault(bare, kFreed);
  CHECK_THAT(joined(checked.only().notes),
             Contains("st.u32 [%rd1], %r1;") && Contains("-lineinfo") && Contains("with -g"));
}

TEST_CASE("bad copies and frees are explained at their call") {
  const int onHost = 0;
  const auto host = reinterpret_cast<Address>(&onHost);
  const std::tuple<CopyEvent::Side, CopyEvent::Side, const char*> copies[] = {
      {{kLive + 8, 512, true},
       {host, 512, false},
       "write of 512 bytes reaches 8 bytes past the end"},
      {{host, 4, false}, {kFreed, 4, false}, "use-after-free: cudaMemcpy's read of 4 bytes"},
      {{host, 4, true}, {kLive, 4, false}, "api-error: cudaMemcpy needs device memory as its dest"},
      {{kLive, 4, true}, {0, 4, false}, "read of 4 bytes goes through a null pointer"},
      {{kLive + 8, ~Address{0}, true}, {host, 4, false}, "past the end"},
  };
  for (const auto& [destination, source, text] : copies) {
    const Checked checked;
    checked.checker->copy({"cudaMemcpy", 0, {kLive, 512, true}, {{host, 512, false}}});
    checked.checker->copy({"cudaMemset", 0, {0, 0, true}});
    checked.checker->copy({"cudaMemcpy", 0, destination, source});
    CHECK_THAT(checked.headline(), Contains(text));
    CHECK(checked.only().locations[0].line == 40);
  }
  const std::pair<Address, const char*> frees[] = {
      {kFreed, "invalid-free: cudaFree of the 64-byte allocation made in main, which was already"},
      {kLive + 4, "a pointer 4 bytes into the 512-byte allocation"},
      {kTable, "which cannot be freed"},
      {host, "is ordinary host memory"},
  };
  for (const auto& [address, text] : frees) {
    const Checked checked;
    checked.checker->invalidFree({"cudaFree", address});
    CHECK_THAT(checked.headline(), Contains(text));
  }
}

TEST_CASE("library code is told from the user's") {
  CHECK(isLibraryFunction("cudaError cudaMalloc<int>(int**, unsigned long)"));
  CHECK(isLibraryFunction("void thrust::fill<a b>(c)"));
  CHECK(isLibraryFunction("__device_stub__Z4fillPi(int*)"));
  CHECK_FALSE(isLibraryFunction("cudaSetup()"));
  CHECK_FALSE(isLibraryFunction("std::vector<int, std::allocator<int> > load<int>(int)"));
  CHECK(isLibraryFile("/opt/env/targets/x86_64-linux/include/cuda_runtime.h"));
  CHECK_FALSE(isLibraryFile("/home/project/cuda/include/kernels.cuh"));
  CHECK_FALSE(isLibraryFile("/home/solver-linux/include/kernels.cuh"));
}

TEST_CASE("a kernel in an anonymous namespace is told from its caller") {
  const char* const stub = "__device_stub__ZN32_GLOBAL__N__765d3721_4_a_cu_main4fillEPi(int*)";
  CHECK(isKernelOfStub("(anonymous namespace)::fill(int*)", stub));
  CHECK_FALSE(isKernelOfStub("(anonymous namespace)::run()", "__device_stub__Z3getPiS0_(int*)"));
}

TEST_CASE("a host stack leaves out the frames of Ocelot and of the C library") {
  std::vector<SourceLocation> frames;
  std::jthread([&] { frames = applicationFrames(captureHostStack()); }).join();
  CHECK(frames.empty());
  frames = applicationFrames(stackInAnApplication());
  REQUIRE_FALSE(frames.empty());
  CHECK_THAT(frames.front().function, Catch::StartsWith("stackInAnApplication"));
}

}  // namespace
}  // namespace ocelot::trace
