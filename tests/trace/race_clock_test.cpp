#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <tuple>

#include "trace/race_detector/clock.h"

namespace ocelot::trace::race {
namespace {

constexpr unsigned kClusterBits = 7, kLanes = 4, kTimes = 6;
constexpr std::uint64_t kClusters[] = {0, 1, 9, 127};

// The time before which each cluster's warp's lane is known.
using Table = std::map<std::tuple<std::uint64_t, unsigned, unsigned>, Time>;

void addRandomMark(std::mt19937& random, GridClock& clock, Table& table) {
  const std::uint64_t cluster = kClusters[random() % std::size(kClusters)];
  const unsigned warp = random() % 3;  // 2 stands for the whole block.
  const Time time = random() % kTimes;
  const LaneMask lanes = warp == 2 ? ~0U : random() % (1U << kLanes);
  const Mark mark{
      warp == 2 ? trackOf(0, Channel::WholeBlock) : trackOf(0, Channel::Immediate, warp), lanes,
      time};
  ClusterClock one;
  one.add({&mark, 1});
  clock.add(cluster, kClusterBits, one);
  for (unsigned thread = 0; thread < 2 * kLanes; ++thread) {
    Time& known = table[{cluster, thread / kLanes, thread % kLanes}];
    if ((warp == 2 || warp == thread / kLanes) && (lanes >> thread % kLanes & 1) != 0)
      known = std::max(known, time);
  }
}

bool agree(const GridClock& clock, const Table& table) {
  for (const auto& [thread, known] : table) {
    const auto [cluster, warp, lane] = thread;
    for (Time stamp = 0; stamp < kTimes; ++stamp) {
      const LaneMask lanes = clock.lanesKnown(cluster, trackOf(0, Channel::Immediate, warp), stamp);
      if (((lanes >> lane & 1) != 0) != (stamp < known)) return false;
    }
  }
  return true;
}

TEST_CASE("clocks that share their parts know what plain tables do") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::array<GridClock, 4> clocks;
    std::array<Table, 4> tables;
    for (unsigned step = 1; step <= 40; ++step) {
      const unsigned to = random() % 4, from = random() % 4;
      if (random() % 2 == 0) {
        addRandomMark(random, clocks[to], tables[to]);
      } else {
        clocks[to].join(clocks[from]);
        for (const auto& [thread, time] : tables[from])
          tables[to][thread] = std::max(tables[to][thread], time);
      }
      if (to == 0) clocks[0].nameAs(&clocks, step);
      INFO("seed " << seed << ", step " << step);
      REQUIRE(agree(clocks[to], tables[to]));
    }
  }
}

}  // namespace
}  // namespace ocelot::trace::race
