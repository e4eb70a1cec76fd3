#include <catch2/catch.hpp>
#include <chrono>
#include <thread>

#include "tests/trace/fake_program.h"
#include "trace/checks.h"

namespace ocelot::trace {
namespace {

TEST_CASE("another worker's store of the same value is waited for in every launch") {
  const auto world = std::make_shared<World>();
  const auto detector = generatorsFor<Check::Race>({world, Configuration{}}).at(0);
  const Store store;
  std::array<std::uint64_t, kWarpSize> addresses;
  addresses.fill(kLive);
  // Launches of one stream have their LaunchInfo at one address.
  LaunchInfo launch{.kernel = "_Z4fillPi", .grid = {2}, .block = {1}};
  for (; launch.id < 2; ++launch.id) {
    std::atomic<std::uint32_t> memory = 0;
    const std::uint32_t one = 1, firstRow = 0;
    const auto announceStore = [&](unsigned worker) {
      const BlockEvent block{launch, {worker, 0, 0}, worker, worker, 0, worker};
      detector->blockBegins(block);
      detector->access({{block, 0, 1, store},
                        MemorySpace::Global,
                        AccessKind::Write,
                        4,
                        addresses,
                        AccessPattern::Uniform,
                        kLive,
                        kLive + 4,
                        reinterpret_cast<const std::byte*>(&memory),
                        {reinterpret_cast<const std::byte*>(&one), &firstRow, 4}});
    };
    detector->launchBegins(launch);
    announceStore(0);
    const std::jthread firstWorker([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      memory = one;
    });
    announceStore(1);
    detector->launchEnds(launch);
  }
  CHECK(world->reported.empty());
}

}  // namespace
}  // namespace ocelot::trace
